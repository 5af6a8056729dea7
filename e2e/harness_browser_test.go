package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// browser is one headless Chromium, driven through its DevTools protocol on a pipe.
type browser struct {
	t        testing.TB
	commands io.Writer
	replies  *bufio.Reader
	sent     int
}

func (u user) newBrowser() *browser {
	u.t.Helper()
	commandsOut, commandsIn, err := os.Pipe()
	assert.NilError(u.t, err)
	repliesOut, repliesIn, err := os.Pipe()
	assert.NilError(u.t, err)
	args := append(u.chromium(), "--remote-debugging-pipe")
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.ExtraFiles = u.env, []*os.File{commandsOut, repliesIn}
	assert.NilError(u.t, cmd.Start())
	assert.NilError(u.t, errors.Join(commandsOut.Close(), repliesIn.Close()))
	b := &browser{t: u.t, commands: commandsIn, replies: bufio.NewReader(repliesOut)}
	u.t.Cleanup(func() {
		_ = commandsIn.Close() // on which it ends
		_, _ = io.Copy(io.Discard, repliesOut)
		_ = cmd.Wait()
	})
	return b
}

// chromium returns the command for a headless Chromium with the user's own profile.
func (u user) chromium() []string {
	args := []string{
		"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + u.home + "/chromium",
	}
	if os.Getuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	return args
}

type browserResult struct {
	TargetID, SessionID string
	Result              struct{ Value string }
}

// call takes the method's parameters as JSON.
func (b *browser) call(session, method, parameters string) browserResult {
	b.t.Helper()
	b.sent++
	if session != "" {
		session = fmt.Sprintf(`, "sessionId": %q`, session)
	}
	_, err := fmt.Fprintf(b.commands, `{"id": %d, "method": %q, "params": %s%s}`+"\x00", b.sent, method, parameters, session)
	assert.NilError(b.t, err)
	for {
		message, err := b.replies.ReadString(0)
		assert.NilError(b.t, err)
		reply := decode[struct {
			ID     int
			Result browserResult
		}](b.t, strings.TrimSuffix(message, "\x00"))
		if reply.ID == b.sent {
			return reply.Result
		}
	}
}

// tab is a page that stays open.
type tab struct {
	browser *browser
	session string
}

// open returns once the page has a function of the given name. It loads the page again if
// Chromium drops the request, as it does whenever another test's container comes or goes.
func (b *browser) open(url, function string) tab {
	b.t.Helper()
	target := b.call("", "Target.createTarget", `{"url": "about:blank"}`).TargetID
	page := tab{b, b.call("", "Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`, target)).SessionID}
	eventually(b.t, url+" has loaded", func() bool {
		if page.eval("typeof "+function) == "function" {
			return true
		}
		if !strings.HasPrefix(page.eval("location.href"), url) {
			b.call(page.session, "Page.navigate", fmt.Sprintf(`{"url": %q}`, url))
		}
		return false
	})
	return page
}

// eval returns the string that an expression gives or promises, or "" if it fails.
func (p tab) eval(expression string) string {
	p.browser.t.Helper()
	return p.browser.call(p.session, "Runtime.evaluate", fmt.Sprintf(`{"expression": %q, "awaitPromise": true}`, expression)).Result.Value
}

// await returns the first string that an expression gives.
func (p tab) await(expression string) (value string) {
	p.browser.t.Helper()
	eventually(p.browser.t, expression+" gives a value", func() bool {
		value = p.eval(expression)
		return value != ""
	})
	return value
}
