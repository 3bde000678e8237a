package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheCapSparesTheOldestPausesAndTheNewestDrops(t *testing.T) {
	m := New()
	var objects *Objects
	m.NameObjects(func() *Objects { return objects })
	scrape := func() string {
		recorder := httptest.NewRecorder()
		m.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/", nil))
		return recorder.Body.String()
	}
	assert.Contains(t, scrape(), "holdfast_object_metrics_ready 0\n")

	times := map[Copy]time.Time{}
	for i := range maxSeries + 1 {
		times[Copy{Name: fmt.Sprint(i)}] = time.Now().Add(-time.Duration(i) * time.Minute)
	}
	objects = &Objects{Paused: times, Dropped: times}
	text := scrape()
	assert.Contains(t, text, "holdfast_object_metrics_ready 1\n")
	for gauge, omitted := range map[string]int{"holdfast_pause_age_seconds": 0, "holdfast_dropped_edit_age_seconds": maxSeries} {
		assert.Equal(t, maxSeries, strings.Count(text, gauge+"{"))
		assert.NotContains(t, text, fmt.Sprintf(`%s{cluster="",kind="",name="%d"`, gauge, omitted))
		assert.Contains(t, text, fmt.Sprintf("holdfast_omitted_series{metric=%q} 1\n", gauge))
	}

	objects = &Objects{Stuck: map[Copy]string{{"", "ClusterRole", `a:"b`, "m"}: "hook"}}
	assert.Contains(t, scrape(), `holdfast_stuck_copy{cause="hook",cluster="m",kind="ClusterRole",name="a:\"b",namespace=""} 1`)
	assert.NotContains(t, scrape(), "holdfast_pause_age_seconds{")
}
