package term

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

func TestABatchsTableIsDrawnOverAndRemoved(t *testing.T) {
	var screen strings.Builder
	events := event.Reporter{Sink: New(Options{Err: &screen, Width: func() int { return 80 }})}
	events.Emit(event.IssueState{Issue: 3, Title: "Third", State: "queued"})
	events.Emit(event.IssueState{Issue: 3, Title: "Third", State: "publishing"})
	events.Emit(event.BatchEnded{})
	events.Say("After")
	const eraseTwoLines = "\x1b[2A\r\x1b[J"
	assert.DeepEqual(t, strings.Split(screen.String(), eraseTwoLines), []string{
		"ISSUE   STATE    TITLE   PULL REQUEST\n#3      queued   Third\n",
		"ISSUE   STATE        TITLE   PULL REQUEST\n#3      publishing   Third\n",
		"After\n",
	})
}

func TestALongBatchShowsTheIssuesThatChangedLast(t *testing.T) {
	var board issueBoard
	for number := 1; number <= 30; number++ {
		board.set(event.IssueState{Issue: number, State: "queued"})
	}
	board.set(event.IssueState{Issue: 30, State: "working"})
	lines := board.lines(80)
	assert.Equal(t, len(lines), 1+maxBoardRows)
	assert.DeepEqual(t, []string{lines[1], lines[19], lines[20]}, []string{"#1      queued", "#19     queued", "#30     working"})
}
