package webhook_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/webhook"
)

// keepSchedule lets each member decide when its CronJobs run.
func keepSchedule(_ context.Context, r interpreter.RetainRequest) (interpreter.Retained, error) {
	schedule := r.Observed.Get("spec", "schedule")
	return interpreter.Retained{Object: r.Desired.With(schedule, "spec", "schedule")}, nil
}

// This is the whole Holdfast server with one more hook. Set Karmada and URL to have it register
// itself, for ConfigMaps and for the hook's kinds.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	err := webhook.Run(ctx, webhook.Options{
		Listen: "127.0.0.1:0", OpsListen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler),
		Hooks: []interpreter.Hook{{
			Name:   "keep-schedule",
			Kinds:  []schema.GroupVersionKind{{Group: "batch", Version: "v1", Kind: "CronJob"}},
			Retain: interpreter.RetainFunc(keepSchedule),
		}},
		OnReady: func(server webhook.Endpoint) {
			fmt.Println(askAsKarmada(server, "@daily", "@hourly"))
			stop()
		},
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: [{"op":"replace","path":"/spec/schedule","value":"@hourly"}]
}

func askAsKarmada(server webhook.Endpoint, template, member string) string {
	const cronJob = `{"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "report"}, "spec": {"schedule": %q}}`
	body := fmt.Sprintf(`{"request": {"operation": "Retain", "object": `+cronJob+`, "observedObject": `+cronJob+`}}`, template, member)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(server.CABundle)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response, err := client.Post(server.URL+"/interpret", "application/json", strings.NewReader(body))
	if err != nil {
		log.Panic(err)
	}
	defer response.Body.Close()
	var review struct{ Response struct{ Patch []byte } }
	if err := json.NewDecoder(response.Body).Decode(&review); err != nil {
		log.Panic(err)
	}
	return string(review.Response.Patch)
}
