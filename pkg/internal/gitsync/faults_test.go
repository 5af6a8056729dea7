package gitsync

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// meter counts what passes through an executor, and breaks its stream after limit bytes.
type meter struct {
	limit        int64
	execs, bytes atomic.Int64
	sawPack      atomic.Bool
}

type meteredWriter struct {
	*meter
	io.Writer
}

func (w meteredWriter) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("PACK\x00\x00\x00\x02")) {
		w.sawPack.Store(true)
	}
	if over := w.bytes.Add(int64(len(p))) - w.limit; w.limit > 0 && over > 0 {
		n, _ := w.Writer.Write(p[:max(int64(len(p))-over, 0)])
		return n, errors.New("the stream broke")
	}
	return w.Writer.Write(p)
}

func (m *meter) Exec(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	m.execs.Add(1)
	requests, pipe := io.Pipe()
	go func() {
		_, _ = io.Copy(meteredWriter{m, pipe}, stdin)
		_ = pipe.Close()
	}()
	replies, output := io.Pipe()
	go func() { _ = output.CloseWithError(testExecutor.Exec(ctx, args, requests, output, stderr)) }()
	defer replies.Close()
	defer pipe.Close()
	_, err := io.Copy(meteredWriter{m, stdout}, replies)
	return err
}

func (p *pair) metered(limit int64) *meter {
	m := &meter{limit: limit}
	p.reopen()
	p.Executor = m
	return m
}

func TestCostFollowsTheChange(t *testing.T) {
	p := copied(t)
	p.host.Commit("large", incompressible(1<<20))
	p.in()
	for i := range 20 {
		p.box.Commit(fmt.Sprint(i), "x")
	}
	p.box.Write("dirty", "x")
	m := p.metered(0)
	assert.Equal(t, p.out().Commits, 20)
	assert.Equal(t, m.execs.Load(), int64(1))
	assert.Assert(t, m.sawPack.Load() && m.bytes.Load() < 50_000, m.bytes.Load())

	p.host.Write("dirty", "y")
	m = p.metered(0)
	p.must(p.In(t.Context(), true))
	assert.Assert(t, m.sawPack.Load() && m.bytes.Load() < 50_000, m.bytes.Load())

	m = p.metered(0)
	p.out()
	p.must(p.In(t.Context(), true))
	assert.Assert(t, !m.sawPack.Load())
}

func incompressible(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return text.String()
}

// diverged gives both sides work, so that a sync-out goes through every step.
func diverged(t testingT) *pair {
	p := startedPair(t, false)
	p.host.Commit("h", "h")
	p.host.Write("notes", "private")
	p.box.Commit("s", "s")
	p.box.Write("staged", "1")
	p.box.Git("add", "staged")
	p.box.Write("big", incompressible(200_000))
	editLine(p.box, "9", "sandbox")
	return p
}

func (p *pair) assertFinishes() {
	p.t.Helper()
	p.assertValid()
	p.reopen()
	p.out()
	p.assertValid()
	assert.Equal(p.t, subjects(p.host), "Write h; Write s")
	assert.Equal(p.t, p.box.Head(), p.host.Head())
	assert.Equal(p.t, status(p.host), " M lines.txt\nA  staged\n?? big\n?? notes")
	assert.Equal(p.t, status(p.box), " M lines.txt\nA  staged\n?? big")
	assert.Equal(p.t, p.host.Read("big"), p.box.Read("big"))
	assert.Equal(p.t, p.host.Read("lines.txt"), "1\n2\n3\n4\n5\n6\n7\n8\nsandbox\n")
}

func TestABrokenStream(t *testing.T) {
	t.Parallel()
	whole := diverged(t)
	m := whole.metered(0)
	whole.out()
	total := m.bytes.Load()
	for _, limit := range []int64{5, 300, 600, 1000, total / 2, total - 1200, total - 900, total - 600, total - 400, total - 250} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			p := diverged(t)
			p.metered(limit)
			_, err := p.Out(t.Context())
			assert.Assert(t, err != nil)
			p.assertFinishes()
		})
	}
}

// withGitWrapper puts a script in front of the host's git, in which $real is git itself.
func withGitWrapper(t *testing.T, body string) (restore func()) {
	program, err := exec.LookPath("git")
	assert.NilError(t, err)
	dir, path := tempDir(t), os.Getenv("PATH")
	script := fmt.Sprintf("#!/bin/sh\nreal=%s dir=%s\n%s\nexec $real \"$@\"\n", program, dir, body)
	assert.NilError(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+path)
	return func() { t.Setenv("PATH", path) }
}

// Each git command that changes something on the host is killed in turn, just
// after it has done its work, which the sync therefore never hears of.
func TestAKillAtEachStep(t *testing.T) {
	for step := 1; ; step++ {
		p := diverged(t)
		killed := filepath.Join(tempDir(t), "killed")
		restore := withGitWrapper(t, fmt.Sprintf(`case $1 in unpack-objects|update-ref|read-tree)
			echo >>$dir/count
			if [ $(wc -l <$dir/count) = %d ]; then $real "$@"; touch %s; kill -9 $$; fi
		esac`, step, killed))
		_, _ = p.Out(t.Context())
		restore()
		p.assertFinishes()
		if _, err := os.Stat(killed); err != nil {
			assert.Assert(t, step > 8, "only %d steps", step)
			return
		}
	}
}

// A limit on file size fails writes part-way, as a full disk does.
func TestAFullDisk(t *testing.T) {
	for _, command := range []string{"unpack-objects", "read-tree"} {
		p := diverged(t)
		restore := withGitWrapper(t, `[ $1 != `+command+` ] || { trap '' XFSZ; ulimit -f 64; }`)
		_, err := p.Out(t.Context())
		restore()
		assert.Assert(t, err != nil)
		p.assertFinishes()
	}
}

func TestEditsAfterAnInterruptedCheckoutSurvive(t *testing.T) {
	p := diverged(t)
	restore := withGitWrapper(t, `case "$*" in read-tree\ -i*) : >"$GIT_DIR/HEAD.lock"; kill -9 $$; esac`)
	_, err := p.Out(t.Context())
	restore()
	assert.Assert(t, err != nil)
	p.host.Write("later", "later")
	p.host.Write("big", "overwritten, so saved")

	saved := p.out().Saved
	assert.Equal(t, p.host.Read("later"), "later")
	assert.Equal(t, p.host.Git("show", saved[0].Ref+":big"), "overwritten, so saved")
	remove(p.host, "later")
	p.assertFinishes()
}

func TestAGitThatHangsInTheSandboxIsGivenUpOn(t *testing.T) {
	p := copied(t)
	p.host.Commit("h", "h")
	p.duringCheckout("sleep 2")
	p.session.patience = time.Second
	_, err := p.In(t.Context(), false)
	assert.ErrorIs(t, err, errSilent)
}
