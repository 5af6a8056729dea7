package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/screen"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

const (
	// firstViewerTime is how long an agent's output waits for the terminal that started it.
	firstViewerTime = 10 * time.Second
	// viewerPatience is how long a terminal that takes no output may hold up the agent.
	viewerPatience = 5 * time.Second
	// maxSocketPath is the limit of macOS, which has the lowest.
	maxSocketPath = 103
)

// frame is one message between a supervisor and an attached terminal, in either direction.
type frame struct {
	Data []byte `json:"data,omitempty"` // keys or output
	// The terminal's first frame has its size.
	Height uint `json:"height,omitempty"`
	Width  uint `json:"width,omitempty"`
	// Parting is in the supervisor's last frame.
	Parting Parting `json:"parting,omitempty"`
}

// terminal is an agent's engine.TTY. It keeps the screen, and passes it on to the one real terminal that is attached.
type terminal struct {
	socket   string
	listener net.Listener
	detached bool
	underWay func() // tells the command that started the agent to attach

	input       chan []byte
	unread      []byte
	resized     chan struct{}
	ended       chan struct{}
	firstViewer chan struct{}
	isViewed    atomic.Bool

	mu            sync.Mutex
	screen        *screen.Screen
	viewer        net.Conn // nil if there is none
	height, width uint
	endWasSeen    bool
}

func listen(options Interactive, underWay func()) (*terminal, error) {
	dir, err := socketDir()
	if err != nil {
		return nil, err
	}
	t := &terminal{
		socket: filepath.Join(dir, "s"), detached: options.Detached, underWay: underWay,
		input: make(chan []byte, 64), resized: make(chan struct{}, 1), ended: make(chan struct{}), firstViewer: make(chan struct{}),
		height: cmp.Or(options.Height, 24), width: cmp.Or(options.Width, 80),
	}
	if t.listener, err = net.Listen("unix", t.socket); err != nil {
		_ = os.Remove(dir)
		return nil, fmt.Errorf("make the socket for the agent's screen: %w", err)
	}
	t.screen = screen.New(int(t.height), int(t.width), t.answer)
	go func() {
		for {
			connection, err := t.listener.Accept()
			if err != nil {
				return
			}
			go t.serve(connection)
		}
	}()
	return t, nil
}

// socketDir makes a folder that only the user can open. The system's temporary
// folder is the second choice, since it is swept while an agent may still be at work.
func socketDir() (string, error) {
	cache, err := store.CacheDir()
	parent := filepath.Join(cache, "sockets")
	if err != nil || len(parent)+len("/4294967295/s") > maxSocketPath {
		return os.MkdirTemp("", "sandbox")
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

// answer passes on the screen's reply to a question, unless a real terminal gives its own.
func (t *terminal) answer(reply []byte) {
	if t.isViewed.Load() {
		return
	}
	select {
	case t.input <- reply:
	default: // the agent reads no input
	}
}

func (t *terminal) serve(connection net.Conn) {
	defer t.drop(connection)
	frames := json.NewDecoder(connection)
	for first := true; ; first = false {
		var f frame
		if frames.Decode(&f) != nil {
			return
		}
		if first {
			t.admit(connection, f)
		} else if f.Height > 0 {
			t.mu.Lock()
			t.resize(f)
			t.mu.Unlock()
		}
		if len(f.Data) > 0 {
			select {
			case t.input <- f.Data:
			case <-t.ended:
			}
		}
	}
}

// admit gives a terminal the screen, in place of any other: that one may be behind a connection that hangs.
func (t *terminal) admit(connection net.Conn, size frame) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.part(Replaced)
	t.viewer = connection
	t.isViewed.Store(true)
	t.resize(size)
	if isClosed(t.ended) {
		t.part(AgentEnded)
		return
	}
	t.send(frame{Data: t.screen.Repaint()})
	if !isClosed(t.firstViewer) {
		close(t.firstViewer)
	}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func (t *terminal) drop(connection net.Conn) {
	_ = connection.Close()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.viewer == connection {
		t.forgetViewer()
	}
}

// These four need the lock to be held.

func (t *terminal) forgetViewer() {
	_ = t.viewer.Close()
	t.viewer = nil
	t.isViewed.Store(false)
}

func (t *terminal) send(f frame) {
	if t.viewer == nil {
		return
	}
	_ = t.viewer.SetWriteDeadline(time.Now().Add(viewerPatience))
	if json.NewEncoder(t.viewer).Encode(f) != nil {
		t.forgetViewer()
	}
}

func (t *terminal) part(why Parting) {
	if t.send(frame{Parting: why}); t.viewer != nil {
		t.forgetViewer()
	}
}

func (t *terminal) resize(size frame) {
	if size.Height == 0 || size.Width == 0 {
		return
	}
	t.height, t.width = size.Height, size.Width
	t.screen.Resize(int(size.Height), int(size.Width))
	select {
	case t.resized <- struct{}{}:
	default: // one is waiting to be read already
	}
}

// Write implements engine.TTY.
func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.send(frame{Data: t.screen.Take(output)})
	return len(output), nil
}

// Read implements engine.TTY.
func (t *terminal) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		select {
		case t.unread = <-t.input:
		case <-t.ended:
			return 0, io.EOF
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// Size implements engine.TTY.
func (t *terminal) Size() (height, width uint) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.height, t.width
}

// Resized implements engine.TTY.
func (t *terminal) Resized(context.Context) <-chan struct{} { return t.resized }

// MakeRaw implements engine.TTY. The engine calls it once the agent runs, and restore when its output has ended.
func (t *terminal) MakeRaw() (restore func(), err error) {
	if t.detached {
		return t.end, nil
	}
	t.underWay()
	select {
	case <-t.firstViewer:
	case <-time.After(firstViewerTime):
	}
	return t.end, nil
}

func (t *terminal) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !isClosed(t.ended) {
		close(t.ended)
		t.endWasSeen = t.viewer != nil
	}
	t.part(AgentEnded)
}

// unseenText returns the text on the screen, unless a terminal showed it as the agent ended.
func (t *terminal) unseenText() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.endWasSeen {
		return ""
	}
	return t.screen.Text()
}

// Close removes the socket.
func (t *terminal) Close() {
	t.end()
	_ = t.listener.Close()
	_ = os.RemoveAll(filepath.Dir(t.socket))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Close()
}
