package tunnel

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync"
)

// Loopback is a port of the host's localhost.
type Loopback struct{ listeners []net.Listener }

// Listen takes a port on both of localhost's addresses, since a browser may try either.
func Listen(port int) (*Loopback, error) {
	first, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	l := &Loopback{listeners: []net.Listener{first}}
	address := net.JoinHostPort("::1", strconv.Itoa(port))
	if second, err := net.Listen("tcp", address); err == nil {
		l.listeners = append(l.listeners, second)
	} else if other, noIPv6 := net.Dial("tcp", address); noIPv6 == nil { // another program would get the browser
		return nil, errors.Join(err, other.Close(), first.Close())
	}
	return l, nil
}

// Forward gives each connection to pipe, until ctx ends.
func (l *Loopback) Forward(ctx context.Context, pipe Pipe) {
	defer context.AfterFunc(ctx, l.Close)()
	var working sync.WaitGroup
	defer working.Wait()
	for _, listener := range l.listeners {
		working.Go(func() {
			for {
				connection, err := listener.Accept()
				if err != nil {
					return
				}
				working.Go(func() {
					defer connection.Close()
					_ = pipe(ctx, connection)
				})
			}
		})
	}
}

// Close frees the port.
func (l *Loopback) Close() {
	for _, listener := range l.listeners {
		_ = listener.Close()
	}
}
