package screen

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func newScreen(t *testing.T, height, width int, output string) *Screen {
	s := New(height, width, func([]byte) {})
	t.Cleanup(s.Close)
	s.Take([]byte(output))
	return s
}

// all returns a screen's history and rows, with a bar where the cursor is.
func all(s *Screen) string {
	s.Take([]byte("|"))
	return ansi.Strip(strings.Join(append(s.history, s.Text()), "\n"))
}

func TestALaterTerminalGetsTheWholeScreen(t *testing.T) {
	for name, c := range map[string]struct {
		output        string
		height, width int
		want          string
	}{
		"as it is":           {"one\r\ntwo\r\n> ", 4, 10, "one\ntwo\n> |"},
		"with its history":   {"1\r\n2\r\n3\r\n4\r\n5\r\n6", 4, 10, "1\n2\n3\n4\n5\n6|"},
		"lower":              {"1\r\n2\r\n3\r\n4", 2, 10, "1\n2\n3\n4|"},
		"narrower":           {"abcdefgh\r\n> \r\nstatus..\x1b[2;3H", 8, 4, "abcd\nefgh\n> |\nstat\nus.."},
		"larger":             {"one\r\n> ", 9, 30, "one\n> |"},
		"history is cleared": {"1\r\n2\r\n3\r\n4\r\n5\x1b[3J", 4, 10, "2\n3\n4\n5|"},
		"alternate screen":   {"shell\x1b[?1049h\x1b[2;3Happ\x1b[1;1Htop", 4, 10, "top|\n  app"},
		"a title with ✳":     {"\x1b]0;✳ Claude\a> ", 4, 10, "> |"},
		"an absurd count":    {"a\x1b[2000000000b", 4, 10, "a|"},
	} {
		agent := newScreen(t, 4, 10, c.output)
		agent.Resize(c.height, c.width)
		later := newScreen(t, c.height, c.width, string(agent.Repaint()))
		assert.Check(t, cmp.Equal(all(later), c.want), name)
	}
}

func TestATerminalCanJoinBetweenAnyTwoWrites(t *testing.T) {
	const output = "é\x1b[31m赤\x1b]8;;http://x\x1b\\link\x1b]8;;\a\x1b[0m\x1b(Bend"
	for cut := range len(output) {
		agent := newScreen(t, 4, 20, output[:cut])
		later := newScreen(t, 4, 20, string(agent.Repaint()))
		later.Take(agent.Take([]byte(output[cut:])))
		assert.Check(t, cmp.Equal(all(later), "é赤linkend|"), "cut at %d", cut)
	}
}

func TestTheHistoryIsBounded(t *testing.T) {
	s := newScreen(t, 4, 100, strings.Repeat(strings.Repeat("x", 99)+"\r\n", 11_000)+"last")
	assert.Check(t, len(s.Repaint()) < maxHistory*11/10)
	assert.Check(t, cmp.Contains(s.Text(), "last"))
}

func TestTheScreenAnswersWhereTheCursorIs(t *testing.T) {
	answers := make(chan string, 2)
	s := New(4, 10, func(answer []byte) { answers <- string(answer) })
	defer s.Close()
	s.Take([]byte("ab\x1b]11;?\a\x1b[6n"))
	assert.Equal(t, <-answers, "\x1b[1;3R")
}

func TestModesAreUndoneAndRedone(t *testing.T) {
	for output, undo := range map[string]string{
		"plain \x1b[31mtext\x1b[0m":                "",
		"\x1b[?1049h\x1b[?25l\x1b[?25h\x1b[?1049l": "",
		"\x1b[?1049h\x1b[?1000;1006h\x1b[?25l":     "\x1b[?25h\x1b[?1000l\x1b[?1006l\x1b[?1049l",
		"\x1b[>1u\x1b[?1049h\x1b[>5u\x1b[>4;2m":    "\x1b[<1u\x1b[=0u\x1b[?1049l\x1b[<1u\x1b[=0u\x1b[>4m",
		"\x1b[>1u\x1b[<u\x1b[?2004h\x1b[1m":        "\x1b[?2004l\x1b[m",
		"\x1b[2;3r\x1b=\x1b[5 q":                   "\x1b7\x1b[r\x1b8\x1b>\x1b[0 q",
	} {
		var first, later Modes
		for _, b := range []byte(output) {
			_, _ = first.Write([]byte{b})
		}
		assert.Check(t, cmp.Equal(first.Undo(), undo), "%q", output)
		_, _ = later.Write(newScreen(t, 4, 10, output).Repaint())
		assert.Check(t, cmp.Equal(later.Undo(), undo), "%q", output)
	}
}

func TestDetachKeys(t *testing.T) {
	const ctrlBackslash, ctrlAD = "\x1c", "\x01d"
	for _, c := range []struct {
		keys, typed, forwarded string
		detach                 bool
	}{
		{ctrlBackslash, "ab\x1ccd", "ab", true},
		{ctrlBackslash, "\x1b[92;5u", "", true},
		{ctrlBackslash, "\x1b[92;69:1u", "", true}, // with Caps Lock
		{ctrlBackslash, "\x1b[27;5;92~", "", true},
		{ctrlBackslash, "\\\x1b[92u\x1b[92;3u\x1b[A\x10\x02\x1b", "\\\x1b[92u\x1b[92;3u\x1b[A\x10\x02\x1b", false},
		{ctrlAD, "\x01x", "\x01x", false},
		{ctrlAD, "\x01\x01d", "\x01", true},
		{ctrlAD, "\x1b[97;5u\x1b[97;5:3ud", "\x1b[97;5:3u", true},
	} {
		filter := keyFilter{keys: []byte(c.keys)}
		forwarded, detach := filter.filter([]byte(c.typed))
		assert.Check(t, cmp.Equal(string(forwarded), c.forwarded), "%q", c.typed)
		assert.Check(t, cmp.Equal(detach, c.detach), "%q", c.typed)
	}
}

func TestCtrlZNeverReachesTheProgram(t *testing.T) {
	for _, typed := range []string{"a\x1ab", "a\x1b[122;5ub"} {
		forwarded := ""
		AwaitKeys(strings.NewReader(typed), []byte{0x1c}, func(input []byte) { forwarded += string(input) })
		assert.Check(t, cmp.Equal(forwarded, "a"))
	}
}

func FuzzScreen(f *testing.F) {
	f.Add([]byte("a\x1b[2;99r\x1b[5S\x1b[99@\x1b[?69h\x1b[3;99s\x1b[L\x1b]8;;\xff\x1b\x1b["), uint8(3), uint8(7))
	f.Fuzz(func(t *testing.T, output []byte, height, width uint8) {
		s := newScreen(t, 5, 12, string(output))
		s.Resize(int(height), int(width))
		s.Take(output)
		assert.Check(t, len(s.Repaint()) > 0)
	})
}
