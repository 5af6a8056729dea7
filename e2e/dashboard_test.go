package e2e

import (
	"regexp"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"
)

const (
	enter = "\r"
	down  = "\x1b[B"
)

// dashboard is `ui` in a real terminal.
type dashboard struct {
	*terminal
	rows, columns int
}

func (u user) dashboard(rows, columns uint16, flags ...string) dashboard {
	u.t.Helper()
	d := dashboard{terminal: u.terminalOfSize(rows, columns, append([]string{"ui"}, flags...)...), rows: int(rows), columns: int(columns)}
	d.see("q quit")
	return d
}

// see waits until the screen matches a pattern.
func (d dashboard) see(pattern string) {
	d.t.Helper()
	wanted := regexp.MustCompile(pattern)
	poll.WaitOn(d.t, func(poll.LogT) poll.Result {
		if shown := d.screen(d.rows, d.columns).String(); !wanted.MatchString(shown) {
			return poll.Continue("the screen lacks %s:\n%s", pattern, shown)
		}
		return poll.Success()
	}, poll.WithTimeout(2*time.Minute), poll.WithDelay(100*time.Millisecond))
}

// press sends keys, and waits for what they bring.
func (d dashboard) press(keys, pattern string) {
	d.t.Helper()
	d.send(keys)
	d.see(pattern)
}

func (d dashboard) quit() {
	d.t.Helper()
	d.send("q")
	assert.Equal(d.t, d.wait(), 0)
	assert.Equal(d.t, d.modes(), d.initialModes)
	assert.Assert(d.t, !d.screen(d.rows, d.columns).IsAltScreen())
}

// askingAgent has a question, with an escape sequence in it, until it has been answered.
const askingAgent = `case $(cat) in
*Blue*) commit "Paint it blue"; finish ;;
*) printf 'Red \033]0;owned\007or blue?\n<promise>BLOCKED</promise>\n' ;;
esac`

func testATaskInTheDashboard(t *testing.T, h hosted) {
	h.agentScript(askingAgent, "forge: {type: gitea, url: '"+h.gate.url+"'}")
	h.git("push")
	ui := h.with("NO_COLOR=yes").dashboard(24, 80)
	ui.see("No sandbox yet")

	ui.press("npaint"+enter+"Paint the door"+enter, `Create branch "paint"`)
	ui.press("y", `> paint +running +blocked[^\n]*Red �\]0;owned�or blue(?s:.*)run paint: Started`)
	ui.press("aBlue"+enter, `paint +running +done +\+1 -0(?s:.*)run paint: Started`)
	ui.press("3", `\+Paint it blue`)
	h.commit("NEWS", "Main moves on")
	ui.see(`\+1 -1`)

	ui.press("cgood"+enter, "checkpoint paint good: good")
	ui.press("s", `docker sandbox shell paint\s+.*/workspace`)
	ui.press("git rm -q work.txt; git commit -qm Damage; exit"+enter, `\+2 -1`)
	ui.press("r", "> good")
	ui.press(enter, `\+1 -1(?s:.*)Rewound paint to good\s+n task`)

	ui.press("py", `#1(?s:.*)publish paint: http`)
	ui.press("lfalse"+enter+"y", "land paint failed: nothing was landed")
	ui.press("l\x15test -e NEWS"+enter+"y", "land paint: Landed on main")
	assert.Equal(t, h.lastSubject("main"), "Paint it blue")
	ui.press("xy", `paint +stopped(?s:.*)stop paint: Stopped`)
	ui.press("d"+down+down+enter, "No sandbox yet(?s:.*)clean paint: Removed")
	ui.quit()
	assert.Check(t, !regexp.MustCompile("\x1b\\]0;owned|\x1b\\[([0-9]+;)*3[0-8][;m]").Match(ui.all.Bytes()), "a title or a colour was set")
}
