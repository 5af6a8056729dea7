package deadline

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
)

func TestDo(t *testing.T) {
	const notice = "Still waiting for the server, for at most 1m0s"
	for name, c := range map[string]struct {
		takes, interruptedAfter time.Duration
		notice, err             string
	}{
		"quick":       {takes: time.Second, interruptedAfter: time.Hour},
		"slow":        {takes: 30 * time.Second, interruptedAfter: time.Hour, notice: notice},
		"endless":     {takes: time.Hour, interruptedAfter: time.Hour, notice: notice, err: "gave up on the server after 1m0s; try later"},
		"interrupted": {takes: time.Hour, interruptedAfter: time.Second, err: "context canceled"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				time.AfterFunc(c.interruptedAfter, interrupt)
				said := ""
				wait := Wait{For: "the server", Limit: time.Minute, Advice: "try later", Notify: func(text string) { said += text }}
				err := wait.Do(ctx, func(ctx context.Context) error {
					select {
					case <-time.After(c.takes):
						return nil
					case <-ctx.Done():
						return ctx.Err()
					}
				})
				time.Sleep(time.Hour)
				synctest.Wait()
				assert.Equal(t, said, c.notice)
				if c.err == "" {
					assert.NilError(t, err)
				} else {
					assert.Error(t, err, c.err)
				}
			})
		})
	}
}
