package engine

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/docker/docker/api/types/container"
	"gotest.tools/v3/assert"
)

// resizableTTY is a square terminal that has only a size.
type resizableTTY struct {
	TTY
	side    uint
	resized chan struct{}
}

func (r *resizableTTY) Size() (height, width uint)              { return r.side, r.side }
func (r *resizableTTY) Resized(context.Context) <-chan struct{} { return r.resized }

func TestTheContainersTerminalFollowsTheSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tty := &resizableTTY{side: 24, resized: make(chan struct{})}
		var asked []uint
		followSize(t.Context(), tty, func(_ context.Context, size container.ResizeOptions) error {
			asked = append(asked, size.Height)
			if len(asked) < 3 {
				return errors.New("not running yet")
			}
			return nil
		})
		time.Sleep(time.Minute)
		for _, side := range []uint{0, 50} {
			synctest.Wait()
			tty.side = side
			tty.resized <- struct{}{}
		}
		synctest.Wait()
		assert.DeepEqual(t, asked, []uint{24, 24, 24, 50})
	})
}
