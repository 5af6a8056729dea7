package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

// process is a `docker sandbox` command that runs while the test goes on.
type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	unread bytes.Buffer
	all    bytes.Buffer
}

func (u user) newProcess(args []string) *process {
	spec := u.command(dockerSandbox(args...)...)
	cmd := exec.Command(spec.Command[0], spec.Command[1:]...)
	cmd.Dir, cmd.Env = spec.Dir, spec.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return &process{t: u.t, cmd: cmd, exited: make(chan struct{})}
}

// background starts a command with no terminal. It counts as running until its output is
// closed, so for as long as the plugin outlives docker.
func (u user) background(args ...string) *process {
	u.t.Helper()
	p := u.newProcess(args)
	p.cmd.Stdout, p.cmd.Stderr = p, p
	p.launch()
	return p
}

func (p *process) launch() {
	p.t.Helper()
	assert.NilError(p.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	p.t.Cleanup(func() {
		select {
		case <-p.exited:
		default:
			_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		}
		if p.t.Failed() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.t.Logf("%s printed:\n%s", p.cmd, &p.all)
		}
	})
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all.Write(data)
	return p.unread.Write(data)
}

// expect waits for text to be printed, and returns the output since the last expect.
func (p *process) expect(text string) (output string) {
	p.t.Helper()
	eventually(p.t, "the output has "+text, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		at := bytes.Index(p.unread.Bytes(), []byte(text))
		if at >= 0 {
			output = string(p.unread.Next(at + len(text)))
		}
		return at >= 0
	})
	return output
}

// wait returns the exit code.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(2 * time.Minute):
		p.t.Fatalf("%s is still running", p.cmd)
	}
	return p.cmd.ProcessState.ExitCode()
}

var highWaterMark = regexp.MustCompile(`(?s)^Name:\tdocker-sandbox\n.*\nVmHWM:\s+(\d+) kB`)

// pluginPeakMemory waits for success, and returns the last high-water mark seen of docker's
// child, in bytes. The process's rusage would count git's memory too.
func (p *process) pluginPeakMemory() (peak int64) {
	p.t.Helper()
	for deadline := time.After(commandTimeout); ; {
		select {
		case <-p.exited:
			assert.Equal(p.t, p.wait(), 0)
			return peak
		case <-deadline:
			p.t.Fatalf("%s is still running", p.cmd)
		case <-time.After(20 * time.Millisecond):
		}
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.cmd.Process.Pid))
		for _, thread := range threads {
			children, _ := os.ReadFile(thread)
			for child := range strings.FieldsSeq(string(children)) {
				status, _ := os.ReadFile("/proc/" + child + "/status")
				if match := highWaterMark.FindSubmatch(status); match != nil {
					kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
					peak = max(peak, kilobytes<<10)
				}
			}
		}
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
