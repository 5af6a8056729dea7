package datacopy

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
)

// bench is a store and one folder. The script runs on this machine, as it would in a helper container.
type bench struct {
	t      *testing.T
	store  Store
	folder string
}

func newBench(t *testing.T) bench {
	t.Parallel()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	return bench{t: t, store: Store{Dir: t.TempDir(), Exec: runHere}, folder: folder}
}

func runHere(ctx context.Context, process engine.Process) error {
	command := exec.CommandContext(ctx, process.Args[0], process.Args[1:]...)
	command.Stdout, command.Stderr = process.Stdout, process.Stderr
	if process.Stdin != nil {
		pipe, _ := command.StdinPipe()
		go func() {
			_, _ = io.Copy(pipe, process.Stdin)
			_ = pipe.Close()
		}()
	}
	err := command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &engine.ExitError{Code: exit.ExitCode()}
	}
	return err
}

func (b bench) sh(script string) string {
	b.t.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Dir = b.folder
	output, err := command.CombinedOutput()
	assert.NilError(b.t, err, string(output))
	return string(output)
}

func (b bench) content() string {
	return b.sh(`find . -printf '%y %m %l %p\n' | sort; find . -type f -exec md5sum {} + | sort`)
}

// take runs meanwhile after the first copy, as a service would. It also reports whether a pause was needed.
func (b bench) take(last string, meanwhile func()) (name string, paused bool) {
	b.t.Helper()
	draft, err := b.store.Begin(b.t.Context(), []Folder{{Path: b.folder, Copy: last}}, NoLimit)
	assert.NilError(b.t, err)
	defer draft.Close()
	if meanwhile != nil {
		meanwhile()
	}
	isCurrent, err := draft.IsCurrent()
	assert.NilError(b.t, err)
	if !isCurrent {
		assert.NilError(b.t, draft.CatchUp())
	}
	copies, err := draft.Finish()
	assert.NilError(b.t, err)
	return copies[0], !isCurrent
}

func (b bench) assertRestores(name, want string) {
	b.t.Helper()
	assert.NilError(b.t, b.store.Restore(b.t.Context(), []Folder{{Path: b.folder, Copy: name}}))
	assert.Equal(b.t, b.content(), want)
}

func (b bench) stored(name, file string) os.FileInfo {
	info, err := os.Stat(filepath.Join(b.store.Dir, name, "data", file))
	assert.NilError(b.t, err)
	return info
}

const oddFiles = `chmod 700 .; mkdir -p a/b 'with space' empty; chmod 750 a; echo 1 >a/b/one; echo 2 >$'new\nline'; echo 3 >'-dash\slash'
echo 4 >'with space/é'; ln -s /etc/passwd link; ln -s gone dangling; mkfifo pipe; echo 5 >kept; chmod 400 kept`

func TestEachCopyRestoresTheFolderAsItWas(t *testing.T) {
	changes := []string{
		oddFiles,
		`echo 9 >a/b/one; rm link; chmod 711 empty`,
		`rm -r a; echo file >a; rm $'new\nline'; mkdir $'new\nline'; ln -s kept link`,
		`rm a; ln -s 'with space' a; mv empty renamed`,
		`rm a; mkdir a; echo new >a/é`,
		`find . -mindepth 1 -delete`,
	}
	for name, isLate := range map[string]bool{"before the copy": false, "during the copy": true} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			wants, last := map[string]string{}, ""
			for _, change := range changes {
				var paused bool
				if isLate {
					last, paused = b.take(last, func() { b.sh(change) })
				} else {
					b.sh(change)
					last, paused = b.take(last, nil)
				}
				assert.Equal(t, paused, isLate, change)
				wants[last] = b.content()
			}
			assert.Assert(t, cmp.Len(wants, len(changes)))
			for name, want := range wants {
				b.assertRestores(name, want)
			}
		})
	}
}

func TestLargeFilesThatChangeDuringTheCopy(t *testing.T) {
	b := newBench(t)
	b.sh("head -c 2000000 /dev/urandom >old")
	first, _ := b.take("", nil)
	before := b.content()
	b.sh("for name in grows goes stays; do cp old $name; done")
	second, paused := b.take(first, func() { b.sh("echo more | tee -a old grows; rm goes") })
	assert.Assert(t, paused)
	b.assertRestores(second, b.content())
	b.assertRestores(first, before)
}

func TestWhatHasNotChangedIsNotCopiedAgain(t *testing.T) {
	b := newBench(t)
	b.sh("echo 1 >stays; echo 1 >changes")
	first, _ := b.take("", nil)
	again, paused := b.take(first, nil)
	assert.Equal(t, again, first)
	assert.Assert(t, !paused)

	b.sh("echo 2 >changes")
	second, _ := b.take(first, nil)
	assert.Assert(t, os.SameFile(b.stored(first, "stays"), b.stored(second, "stays")))
	assert.Assert(t, !os.SameFile(b.stored(first, "changes"), b.stored(second, "changes")))

	want := b.content()
	assert.NilError(t, b.store.Keep(t.Context(), []string{second}))
	missing, err := b.store.Missing(t.Context(), []string{first, second})
	assert.NilError(t, err)
	assert.DeepEqual(t, missing, []string{first})
	b.assertRestores(second, want)
	afterRestoring, _ := b.take(second, nil)
	assert.Equal(t, afterRestoring, second)
}

// A write to a page that is dirty already leaves the file's times as they are.
func TestWritesThroughAMemoryMapAreSeen(t *testing.T) {
	b := newBench(t)
	b.sh("printf 0 >mapped")
	file, err := os.OpenFile(filepath.Join(b.folder, "mapped"), os.O_RDWR, 0)
	assert.NilError(t, err)
	defer file.Close()
	page, err := syscall.Mmap(int(file.Fd()), 0, 1, syscall.PROT_WRITE, syscall.MAP_SHARED)
	assert.NilError(t, err)
	defer func() { _ = syscall.Munmap(page) }()

	page[0] = '1'
	first, _ := b.take("", func() { page[0] = '2' })
	page[0] = '3'
	second, _ := b.take(first, nil)
	assert.Equal(t, b.sh("cd "+b.store.Dir+"; cat "+first+"/data/mapped "+second+"/data/mapped"), "23")
}

func TestACopyThatIsTooLargeOrGivenUpLeavesNothing(t *testing.T) {
	b := newBench(t)
	b.sh("head -c 300000 /dev/urandom >large")
	folders := []Folder{{Path: b.folder}}
	_, err := b.store.Begin(t.Context(), folders, 200_000)
	large, ok := errors.AsType[*TooLargeError](err)
	assert.Assert(t, ok && large.Size >= 300_000, "%v", err)

	draft, err := b.store.Begin(t.Context(), folders, NoLimit)
	assert.NilError(t, err)
	draft.Close()
	assert.Equal(t, b.sh("ls -A "+b.store.Dir), "")
}

func TestALinkInPlaceOfTheFolderIsNotFollowed(t *testing.T) {
	b := newBench(t)
	name, _ := b.take("", nil)
	b.sh("mkdir other; echo kept >other/file; ln -s other data")
	err := b.store.Restore(t.Context(), []Folder{{Path: filepath.Join(b.folder, "data"), Copy: name}})
	assert.ErrorContains(t, err, "is a symbolic link")
	assert.Equal(t, b.sh("cat other/file"), "kept\n")
}
