package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
)

// maxOutage is how long one request waits for a forge that fails, or for a lost network.
const maxOutage = 6 * time.Hour

type patienceKey struct{}

// WaitOutOutages returns a context whose requests wait for the forge to come back whenever isUnattended reports true.
func WaitOutOutages(ctx context.Context, isUnattended func() bool) context.Context {
	return context.WithValue(ctx, patienceKey{}, isUnattended)
}

// patientTransport goes on repeating a request after the usual retries, if its context asks for that.
type patientTransport struct {
	next   http.RoundTripper
	host   string
	notify func(string)
}

// RoundTrip implements http.RoundTripper.
func (t patientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	isUnattended, _ := ctx.Value(patienceKey{}).(func() bool)
	waited := time.Duration(0)
	for pause := 15 * time.Second; ; pause = min(2*pause, 5*time.Minute) {
		response, err := t.next.RoundTrip(request)
		if isUnattended == nil || !isUnattended() || waited >= maxOutage || ctx.Err() != nil || !mayPass(request, response, err) {
			return response, err
		}
		if err == nil {
			_ = response.Body.Close()
		}
		t.notify(fmt.Sprintf("%s does not answer; trying again in %s", t.host, pause))
		if err := deadline.Sleep(ctx, pause); err != nil {
			return nil, err
		}
		waited += pause
		if request.GetBody != nil {
			request = request.Clone(ctx)
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// mayPass reports whether a failure is one that time can end, of a request that is safe to send again.
func mayPass(request *http.Request, response *http.Response, err error) bool {
	if err == nil {
		return isRead(request) && response.StatusCode >= http.StatusInternalServerError
	}
	failed, isNetwork := errors.AsType[*net.OpError](err)
	if isNetwork && (failed.Op == "dial" || failed.Op == "proxyconnect") { // nothing was sent
		return true
	}
	_, stalled := errors.AsType[*deadline.ExceededError](err)
	timeout, isNetError := errors.AsType[net.Error](err)
	return isRead(request) && (isNetwork || stalled || isNetError && timeout.Timeout() || errors.Is(err, io.EOF))
}

// isRead counts GraphQL, since our only request of that kind is a query.
func isRead(request *http.Request) bool {
	return request.Method == http.MethodGet || strings.HasSuffix(request.URL.Path, "/graphql")
}
