package karmada

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// IsAway reports whether an error says that the API server cannot answer now. A refusal, or a
// certificate that one side does not trust, says something else: that does not pass by itself.
func IsAway(err error) bool {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := refusal.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		_, isMalformed := errors.AsType[*net.AddrError](err)
		return !isMalformed && failure.Op != "remote error" // That is an alert in TLS.
	}
	if failure, ok := errors.AsType[*url.Error](err); ok && (failure.Timeout() || utilnet.IsProbableEOF(failure)) {
		return true
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsHTTP2ConnectionLost(err)
}
