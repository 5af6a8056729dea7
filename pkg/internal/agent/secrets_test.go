package agent

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

// awkwardSecret has a Z in each of its parts, and a Z is in nothing else that these tests print.
const awkwardSecret = "Z1\"Z2\nZ3\\Z4\nZ5"

func escaped(text string) string { return strings.TrimSuffix(quoted(text)[1:], `"`) }

func TestNoStreamShowsOrLogsASecret(t *testing.T) {
	// The view cuts a tool call at 140 columns, which is within the secret here.
	replacer := strings.NewReplacer("Z", "z", "All done.", escaped(awkwardSecret), "git add", strings.Repeat("x", 95)+escaped(awkwardSecret))
	for _, a := range adapters {
		var log strings.Builder
		r, view := readHiding(secret.NewSet(awkwardSecret), StreamOptions{Log: &log}, a, replacer.Replace(captured(t, a.name)), 3)
		assert.Check(t, cmp.Equal(r.reply.Text, "[hidden]\n"+completionSignal), a.name)
		assert.Check(t, !strings.Contains(view+log.String(), "Z"), "%s%s", view, &log)
		for line := range strings.Lines(log.String()) {
			assert.Check(t, json.Valid([]byte(line)), line)
		}
	}
}

func TestASecretInPlainOutputIsHidden(t *testing.T) {
	var log strings.Builder
	stream := "KEY=" + strings.ReplaceAll(awkwardSecret, "\n", "\r\n") + "\n\ndone"
	r, view := readHiding(secret.NewSet(awkwardSecret), StreamOptions{Log: &log}, custom, stream, 1)
	assert.Equal(t, r.reply.Text, "KEY=[hidden]\n\ndone\n")
	assert.Equal(t, log.String(), r.reply.Text)
	assert.Equal(t, view, "  KEY=[hidden]\n  done\n")
}

func TestASecretThatSpansGeminisPiecesIsHidden(t *testing.T) {
	var stream, log strings.Builder
	for piece := range slices.Chunk([]byte("It is "+awkwardSecret), 4) {
		stream.WriteString((&geminiParser{}).asOnePiece(string(piece)) + "\n")
	}
	const end = `{"type":"result","status":"success"}` + "\n"
	r, view := readHiding(secret.NewSet(awkwardSecret), StreamOptions{Log: &log}, gemini, stream.String()+end, 100)
	assert.Equal(t, r.reply.Text, "It is [hidden]")
	assert.Equal(t, view, "  It is [hidden]\n")
	assert.Equal(t, log.String(), `{"type":"message","role":"assistant","content":"It is [hidden]","delta":true}`+"\n"+end)
}

func TestASecretInAFailureIsHidden(t *testing.T) {
	stream := `{"type":"turn.failed","error":{"message":` + quoted("bad "+quoted(awkwardSecret)) + `}}`
	r, _ := readHiding(secret.NewSet(awkwardSecret), StreamOptions{}, codex, stream, 100)
	assert.Error(t, r.failure, `bad "[hidden]"`)
}

func TestASecretThatIsAWordOfTheStreamDoesNotBreakIt(t *testing.T) {
	r, _ := readHiding(secret.NewSet("agent_message"), StreamOptions{}, codex, captured(t, "codex"), 100)
	assert.Equal(t, r.reply.Text, "All done.\n"+completionSignal)
}

func TestSecretValuesIncludeThoseThatTheWorkspaceStartedWith(t *testing.T) {
	t.Setenv("TOKEN", "the host's")
	values := SecretValues(config.Env{"TOKEN", "MODE=written out"}, Variables{"TOKEN": "the workspace's", "MODE": "written out"})
	assert.Check(t, cmp.Contains(values, "the host's"))
	assert.Check(t, cmp.Contains(values, "the workspace's"))
	assert.Check(t, !slices.Contains(values, "written out"))
}

func TestHideInCommits(t *testing.T) {
	commits := []git.Commit{{Subject: "Use abc", Body: "defgh\nas the key"}, {Subject: "Tidy", Body: "up"}}
	assert.DeepEqual(t, HideInCommits(secret.NewSet("abc\n\ndefgh"), commits), []git.Commit{{Subject: "Use [hidden]", Body: "as the key"}, commits[1]})
}
