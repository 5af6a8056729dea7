// Package tunnel carries connections between the host and an agent's container, through the streams of a process
// in that container. So it needs no port or network, and works on a remote engine and under network.allow.
//
// Outwards go the calls to a model that only the host can reach or pay for, so those credentials stay on the host.
// Inwards goes the browser's last step of a login.
package tunnel

import (
	"context"
	"io"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/http2"
)

// Pipe connects stream to a listener in the container, and returns when either has ended.
type Pipe func(ctx context.Context, stream io.ReadWriter) error

// Serve answers the container's requests, which come as HTTP/2, until ctx ends. A pipe that breaks is made again.
func Serve(ctx context.Context, pipe Pipe, handler http.Handler) {
	for ctx.Err() == nil {
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			_ = pipe(ctx, theirs)
		}()
		options := &http2.ServeConnOpts{Context: ctx, Handler: handler, BaseConfig: &http.Server{ErrorLog: noLog}}
		(&http2.Server{}).ServeConn(ours, options)
		select {
		case <-ctx.Done():
		case <-time.After(250 * time.Millisecond):
		}
	}
}
