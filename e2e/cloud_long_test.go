//go:build long

package e2e

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const (
	cloudSecret = "dummy-secret-of-the-cloud"
	// lookForSecret prints each file and process that has it, without having it itself.
	lookForSecret = `echo "found in: [$(grep -rlsF -D skip -e dummy-secret-of-"the" -e sk-dummy-key-"for" ` +
		`~/.claude ~/.gemini /workspace /sandbox /proc/[0-9]*/environ)] region: $AWS_REGION"`
)

// cloud stands for Bedrock, Vertex AI and Foundry on the host. It checks each call's credentials, and asks a scripted model.
type cloud struct {
	model    string // its address
	lastPath atomic.Pointer[string]
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	path, isBedrock := r.URL.Path, strings.HasPrefix(r.URL.Path, "/model/")
	w.Header().Set("Content-Type", "application/json")
	switch {
	case path == "/token" && strings.Contains(string(body), "refresh_token="+cloudSecret):
		fmt.Fprintf(w, `{"access_token": "%s-access", "expires_in": 3600}`, cloudSecret)
		return
	case isBedrock && !isSignedForAWS(r, body),
		strings.Contains(path, "/publishers/") && r.Header.Get("Authorization") != "Bearer "+cloudSecret+"-access",
		path == "/v1/messages" && r.Header.Get("X-Api-Key") != cloudSecret:
		http.Error(w, `{"message": "The security token is invalid", "error": {"message": "Invalid"}}`, http.StatusForbidden)
		return
	case r.Method != http.MethodPost:
		http.NotFound(w, r)
		return
	}
	c.lastPath.Store(new(r.URL.EscapedPath()))
	if !strings.Contains(path, "/google/") {
		path, body = "/v1/messages", append([]byte(`{"model": "claude-sonnet-4-5", `), body[1:]...)
	}
	answer, err := http.Post(c.model+path, "application/json", bytes.NewReader(body))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer answer.Body.Close()
	events, _ := io.ReadAll(answer.Body)
	w.Header().Set("Content-Type", answer.Header.Get("Content-Type"))
	if isBedrock && answer.StatusCode == http.StatusOK {
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		events = asAWSEvents(string(events))
	}
	w.WriteHeader(answer.StatusCode)
	_, _ = w.Write(events)
}

var awsAuthorization = regexp.MustCompile(
	`^AWS4-HMAC-SHA256 Credential=AKIAWORK/(\d{8}/eu-west-1/bedrock/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$`)

// isSignedForAWS checks Signature Version 4 without AWS's library, for a request that has no query.
func isSignedForAWS(r *http.Request, body []byte) bool {
	match := awsAuthorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if match == nil {
		return false
	}
	scope, signed := match[1], match[2]
	r.Header.Set("Host", r.Host)
	headers := ""
	for name := range strings.SplitSeq(signed, ";") {
		headers += name + ":" + r.Header.Get(name) + "\n"
	}
	path := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	request := fmt.Sprintf("%s\n%s\n\n%s\n%s\n%x", r.Method, path, headers, signed, sha256.Sum256(body))
	text := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(request)))
	key := []byte("AWS4" + cloudSecret)
	for _, part := range append(strings.Split(scope, "/"), text) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key) == match[3]
}

// asAWSEvents turns server-sent events into AWS's binary frames.
func asAWSEvents(events string) (frames []byte) {
	const headers = "\x0b:event-type\x07\x00\x05chunk" + "\x0d:message-type\x07\x00\x05event"
	add := binary.BigEndian.AppendUint32
	for line := range strings.Lines(events) {
		if data, isData := strings.CutPrefix(line, "data: "); isData {
			payload := fmt.Sprintf(`{"bytes": %q}`, base64.StdEncoding.EncodeToString([]byte(data)))
			frame := add(add(nil, uint32(16+len(headers)+len(payload))), uint32(len(headers)))
			frame = append(add(frame, crc32.ChecksumIEEE(frame)), headers+payload...)
			frames = append(frames, add(frame, crc32.ChecksumIEEE(frame))...)
		}
	}
	return frames
}

// modelOnTheHost returns a scripted API that no sandbox can reach, and its address on the host's localhost.
func (u user) modelOnTheHost() (model, string) {
	u.t.Helper()
	m := u.modelWith([]string{"--publish", "127.0.0.1::8080"})
	return m, "http://" + u.run("docker", "port", m.container, "8080")
}

func TestCloudsArePaidFromTheHost(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelURLs().with("ANTHROPIC_BASE_URL=", "GOOGLE_GEMINI_BASE_URL=")
	r.configure("network: {allow: []}\nenv: [AWS_REGION=us-east-1, AWS_ACCESS_KEY_ID=test, AWS_ENDPOINT_URL=http://localstack:4566]\n")
	m, address := r.modelOnTheHost()
	vendor := &cloud{model: address}
	server := httptest.NewServer(vendor)
	defer server.Close()
	r.write("../.aws/config", "[profile work]\nregion = eu-west-1\n")
	r.write("../.aws/credentials", "[work]\naws_access_key_id = AKIAWORK\naws_secret_access_key = "+cloudSecret+"\n")
	r.write("../.config/gcloud/application_default_credentials.json",
		fmt.Sprintf(`{"type": "authorized_user", "refresh_token": %q, "token_uri": "%s/token"}`, cloudSecret, server.URL))
	r = r.with("GCE_METADATA_HOST="+server.Listener.Addr().String(), "ANTHROPIC_BEDROCK_BASE_URL="+server.URL)
	const arn = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc"

	for _, c := range []struct{ name, agent, model, env, settings, path string }{
		{
			name: "Amazon Bedrock", agent: "claude", model: "sonnet", path: `^/model/eu\.anthropic\.`,
			settings: `"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work"`,
		},
		{
			name: "Amazon Bedrock", agent: "claude", path: `^/model/arn:.*profile%2Fabc/invoke-with-response-stream$`,
			env: "CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=work ANTHROPIC_MODEL=" + arn,
		},
		{
			name: "Vertex AI", agent: "claude", model: "sonnet", path: `^/v1/projects/shop/locations/us-east5/publishers/anthropic/`,
			env: "CLAUDE_CODE_USE_VERTEX=1 CLOUD_ML_REGION=us-east5 ANTHROPIC_VERTEX_PROJECT_ID=shop " +
				"ANTHROPIC_VERTEX_BASE_URL=" + server.URL + "/v1",
		},
		{
			name: "Vertex AI", agent: "gemini", model: "gemini-2.5-pro", path: `^/v1beta1/projects/shop/locations/global/publishers/google/`,
			env: "GOOGLE_GENAI_USE_VERTEXAI=true GOOGLE_CLOUD_PROJECT=shop GOOGLE_CLOUD_LOCATION=global GOOGLE_VERTEX_BASE_URL=" + server.URL,
		},
		{
			name: "Microsoft Foundry", agent: "claude", model: "sonnet", path: `^/v1/messages$`,
			env: "CLAUDE_CODE_USE_FOUNDRY=1 ANTHROPIC_FOUNDRY_BASE_URL=" + server.URL + " ANTHROPIC_FOUNDRY_API_KEY=" + cloudSecret,
		},
	} {
		t.Run(c.agent+" on "+c.name, func(t *testing.T) {
			r, m := r.during(t).with(strings.Fields(c.env)...), m
			m.user = r
			r.write("../.claude/settings.json", `{"env": {`+c.settings+`}}`)
			m.script(shellStep(lookForSecret), completeStep())
			run := r.runAgent("topic", 0, "complete", "--agent", c.agent, "--model="+c.model, "--timeout", "3m")
			assertContains(t, run.View, c.agent+" uses "+c.name)
			m.assertHas(m.last(), "found in: [] region: us-east-1")
			assert.Check(t, cmp.Regexp(c.path, *vendor.lastPath.Load()))
		})
	}

	r = r.with("CLAUDE_CODE_USE_BEDROCK=1")
	assertFails(t, r.with("AWS_PROFILE=gone").sandbox("run", "topic", "--prompt", "Work"), 1, "Amazon Bedrock", "aws sso login")
	refused := r.with("AWS_REGION=eu-west-1", "AWS_ACCESS_KEY_ID=AKIAWORK", "AWS_SECRET_ACCESS_KEY=wrong")
	assertFails(t, refused.sandbox("run", "topic", "--prompt", "Work", "--timeout", "3m"), 1, "aws sso login")
}

func TestAModelOnTheHostsLocalhost(t *testing.T) {
	t.Parallel()
	u, _ := asUnknownUser(newUser(t))
	r := u.install().initRepo("app").withModelKeys()
	m, address := r.modelOnTheHost()
	r = r.with("ANTHROPIC_BASE_URL="+address, "OPENAI_BASE_URL="+address+"/v1", "GOOGLE_GEMINI_BASE_URL="+address)
	for _, agent := range realAgents {
		m.script(shellStep(lookForSecret), completeStep())
		r.runAgent("topic", 0, "complete", "--agent", agent.name, "--model", agent.model, "--timeout", "3m")
		m.assertHas(m.last(), "found in: []")
		assert.Check(t, cmp.Equal(m.last().Key, modelKey), agent.name)
	}

	m.script(textStep("Marmalade"))
	term := r.terminal("claude", "topic")
	term.expect(inputBox["claude"])
	term.ask("Quince", "Marmalade")
	term.ask("/quit", "")
	assert.Equal(t, term.wait(), 0)
}
