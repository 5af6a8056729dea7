package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"net"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/screen"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Parting is why a terminal no longer shows an agent.
type Parting string

// The partings.
const (
	Detached   Parting = "detached" // by its keys, or because the terminal has gone
	Replaced   Parting = "replaced" // by another terminal
	AgentEnded Parting = "ended"
	// CutOff means that the supervisor has died, or has given up on a terminal that took no output.
	CutOff Parting = "cut off"
)

// View connects tty to an interactive agent's screen, until the user types keys or the agent ends.
func View(ctx context.Context, record activity.Record, tty engine.TTY, keys []byte) (Parting, error) {
	connection, err := (&net.Dialer{}).DialContext(ctx, "unix", record.Socket)
	if err != nil {
		if now, readErr := record.Reread(); readErr != nil || !now.IsLive() {
			return AgentEnded, nil
		}
		return "", fmt.Errorf("the screen of %s cannot be reached; `docker sandbox stop %s --agent` ends it: %w",
			record.Name(), text.Quote(record.Branch), err)
	}
	defer connection.Close()
	defer record.MarkViewed()()
	restore, err := tty.MakeRaw()
	if err != nil {
		return "", err
	}
	defer restore()

	viewing, leave := context.WithCancel(ctx)
	defer leave()
	context.AfterFunc(viewing, func() { _ = connection.Close() })
	go sendInput(viewing, leave, connection, tty, keys)
	for frames := json.NewDecoder(connection); ; {
		var f frame
		switch err := frames.Decode(&f); {
		case err != nil && viewing.Err() != nil:
			return Detached, ctx.Err()
		case err != nil:
			return CutOff, nil
		case f.Parting != "":
			return f.Parting, nil
		}
		if _, err := tty.Write(f.Data); err != nil {
			return Detached, nil
		}
	}
}

// sendInput sends the terminal's size and keys, and calls leave when the user detaches.
func sendInput(ctx context.Context, leave func(), connection net.Conn, tty engine.TTY, keys []byte) {
	// A frame is one write, which a connection keeps whole. If it fails, the reading side learns why.
	send := func(f frame) { _ = json.NewEncoder(connection).Encode(f) }
	sendSize := func() {
		height, width := tty.Size()
		send(frame{Height: height, Width: width})
	}
	resized := tty.Resized(ctx)
	sendSize()
	go func() {
		for {
			select {
			case <-resized:
				sendSize()
			case <-ctx.Done():
				return
			}
		}
	}()
	screen.AwaitKeys(tty, keys, func(input []byte) { send(frame{Data: input}) })
	leave()
}
