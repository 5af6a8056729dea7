package datacopy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
)

//go:embed store.sh
var storeScript string

// ErrNoSpace means that the engine's disk is full, or would be.
var ErrNoSpace = errors.New("the engine's disk is full")

// TooLargeError means that the folders hold more than the limit, so none was copied.
type TooLargeError struct{ Size int64 }

func (e *TooLargeError) Error() string { return fmt.Sprintf("the data has %d bytes", e.Size) }

// Store is a folder that keeps copies of other folders. All its paths are those that Exec sees.
type Store struct {
	Dir  string
	Exec func(context.Context, engine.Process) error
}

// Folder is one to copy or to restore.
type Folder struct {
	Path string
	// Copy is the one to restore or, for a new copy, the one to build on. It is "" if there is none.
	Copy string
}

func (s Store) run(ctx context.Context, process engine.Process) error {
	stderr := &bounded.Head{Limit: 1000}
	process.Args = append([]string{"bash", "-c", storeScript, "store", s.Dir}, process.Args...)
	process.Stderr = stderr
	err := s.Exec(ctx, process)
	if _, exited := errors.AsType[*engine.ExitError](err); !exited {
		return err
	}
	said, _, _ := strings.Cut(stderr.String(), "\n")
	if strings.Contains(stderr.String(), "No space left on device") || strings.Contains(said, "quota exceeded") {
		return ErrNoSpace
	}
	// Not wrapped: the script's exit code must not become the command's.
	return errors.New("the copy failed: " + cmp.Or(said, err.Error()))
}

// Missing returns those of copies that the store lacks.
func (s Store) Missing(ctx context.Context, copies []string) ([]string, error) {
	var missing strings.Builder
	err := s.run(ctx, engine.Process{Args: append([]string{"missing"}, copies...), Stdout: &missing})
	return strings.Fields(missing.String()), err
}

// Restore replaces the content of folders, to which nothing may write meanwhile.
func (s Store) Restore(ctx context.Context, folders []Folder) error {
	args := []string{"restore"}
	for _, folder := range folders {
		args = append(args, folder.Path, folder.Copy)
	}
	return s.run(ctx, engine.Process{Args: args})
}

// Keep deletes all the other copies, and whatever a killed command has left.
func (s Store) Keep(ctx context.Context, copies []string) error {
	return s.run(ctx, engine.Process{Args: append([]string{"keep"}, copies...)})
}

// Draft is a copy of folders that are in use. It is of one instant only once IsCurrent has said so, or CatchUp has run.
type Draft struct {
	// Size is what the folders hold, in bytes.
	Size int64

	requests *io.PipeWriter
	replies  *bufio.Reader
	ended    chan struct{}
}

// NoLimit is the limit of a copy of any size.
const NoLimit = math.MaxInt64

// Begin copies what has changed in folders since their last copies. The caller must Close the draft.
// Past limit, which is in bytes, it fails with a *TooLargeError.
func (s Store) Begin(ctx context.Context, folders []Folder, limit int64) (*Draft, error) {
	args := []string{"take", fmt.Sprint(limit >> 10)}
	for _, folder := range folders {
		args = append(args, folder.Path, cmp.Or(folder.Copy, "none"), strings.ToLower(rand.Text()[:12]))
	}
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	draft := &Draft{requests: requests, replies: bufio.NewReader(replies), ended: make(chan struct{})}
	go func() {
		defer close(draft.ended)
		err := cmp.Or(s.run(ctx, engine.Process{Args: args, Stdin: stdin, Stdout: stdout}), io.ErrUnexpectedEOF)
		_, _ = stdin.CloseWithError(err), stdout.CloseWithError(err)
	}()
	if err := draft.awaitFirstCopy(limit); err != nil {
		draft.Close()
		return nil, err
	}
	return draft, nil
}

func (d *Draft) awaitFirstCopy(limit int64) error {
	reply, err := d.read()
	if err != nil {
		return err
	}
	kilobytes, err := strconv.ParseInt(reply, 10, 54)
	if err != nil {
		return err
	}
	if d.Size = kilobytes << 10; kilobytes > limit>>10 {
		return &TooLargeError{Size: d.Size}
	}
	_, err = d.read()
	return err
}

func (d *Draft) read() (string, error) {
	line, err := d.replies.ReadString('\n')
	return strings.TrimSpace(line), err
}

func (d *Draft) ask(request string) (string, error) {
	_, _ = io.WriteString(d.requests, request+"\n") // the reply says why this has failed
	return d.read()
}

// IsCurrent reports whether nothing has changed since the draft was begun.
func (d *Draft) IsCurrent() (bool, error) {
	reply, err := d.ask("look")
	return reply == "same", err
}

// CatchUp copies what has changed since then. Nothing may write to the folders meanwhile.
func (d *Draft) CatchUp() error {
	_, err := d.ask("copy")
	return err
}

// Finish returns each folder's copy. That of a folder which has not changed is its last one.
func (d *Draft) Finish() (copies []string, err error) {
	reply, err := d.ask("end")
	return strings.Fields(reply), err
}

// Close discards a draft that is not finished.
func (d *Draft) Close() {
	_ = d.requests.Close()
	_, _ = io.Copy(io.Discard, d.replies)
	<-d.ended
}
