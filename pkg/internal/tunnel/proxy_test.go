package tunnel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// echoed is a request as the model's server got it.
type echoed struct {
	URI, Body string
	Header    http.Header
}

// echoRoute leads to a server that answers with what it got.
func echoRoute(t *testing.T) Route {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Check(t, json.NewEncoder(w).Encode(echoed{URI: r.RequestURI, Body: string(body), Header: r.Header}))
	}))
	t.Cleanup(server.Close)
	return Route{Name: "api", Target: func(method, path string) string {
		if method == http.MethodPost && strings.HasPrefix(path, "/model/") {
			return server.URL + path
		}
		return ""
	}}
}

// send makes a call such as "POST /api/model/a". Headers are names and values in turn.
func send(route Route, call, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(call, " ")
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	for n := 0; n < len(headers); n += 2 {
		request.Header.Set(headers[n], headers[n+1])
	}
	response := httptest.NewRecorder()
	Proxy{Routes: []Route{route}, Transport: &http.Transport{DisableKeepAlives: true}}.ServeHTTP(response, request)
	return response
}

func echo(t *testing.T, route Route, headers ...string) (got echoed) {
	t.Helper()
	response := send(route, "POST /api/model/arn%2Fv1:0?alt=sse", "hello", headers...)
	assert.Equal(t, response.Code, http.StatusOK, response.Body)
	assert.NilError(t, json.Unmarshal(response.Body.Bytes(), &got))
	return got
}

func TestACallKeepsItsPathAndGetsTheRealKey(t *testing.T) {
	route := echoRoute(t)
	route.Keys, route.Header = map[string]string{"stand-in": "real"}, http.Header{"X-Team": {"ours"}}
	got := echo(t, route, "X-Api-Key", "stand-in", "Authorization", "Bearer stand-in", "X-Echo", "stand-in",
		"X-Team", "theirs", "X-HTTP-Method-Override", "DELETE")
	assert.Check(t, cmp.Equal(got.URI+" "+got.Body, "/model/arn%2Fv1:0?alt=sse hello"))
	for name, want := range map[string]string{
		"X-Api-Key": "real", "Authorization": "Bearer real", "X-Echo": "stand-in", "X-Team": "ours",
		"X-Http-Method-Override": "",
	} {
		assert.Check(t, cmp.Equal(got.Header.Get(name), want), name)
	}
}

func TestOnlyCallsToAModelPass(t *testing.T) {
	route := echoRoute(t)
	for _, call := range []string{
		"DELETE /api/model/a", "POST /api/admin", "POST /other/model/a", "POST /",
		"POST /api/model/../admin", "POST /api/model/%2e%2e%2Fadmin", "POST /api/model/%5Cadmin",
	} {
		assert.Check(t, cmp.Equal(send(route, call, "").Code, http.StatusNotFound), call)
	}
	large := send(route, "POST /api/model/a", strings.Repeat("x", maxRequest+1))
	assert.Check(t, cmp.Equal(large.Code, http.StatusRequestEntityTooLarge))
	assert.Check(t, cmp.Contains(large.Body.String(), "at most 64 MB"))
}

func TestAServerThatIsDownIsAnOutage(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	response := send(Route{Name: "api", Target: func(_, path string) string { return server.URL + path }}, "POST /api/a", "")
	assert.Check(t, cmp.Equal(response.Code, http.StatusBadGateway))
	assert.Check(t, cmp.Contains(response.Body.String(), "the host cannot reach the model"))
}

func TestAWSFollowsTheHostsFiles(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for _, name := range []string{"AWS_REGION", "AWS_DEFAULT_REGION"} {
		t.Setenv(name, "")
	}
	file := filepath.Join(t.TempDir(), "config")
	write := func(text string) { assert.NilError(t, os.WriteFile(file, []byte(text), 0o600)) }
	signer := &AWS{Transport: &http.Transport{}, Variables: map[string]string{
		"AWS_PROFILE": "work", "AWS_CONFIG_FILE": file, "AWS_SHARED_CREDENTIALS_FILE": file + ".none",
		"AWS_ACCESS_KEY_ID": "LOSES", "AWS_SECRET_ACCESS_KEY": "to the profile",
	}}
	route := echoRoute(t)
	route.Signer = signer

	write("[profile work]\nregion = eu-west-1\ncredential_process = echo half-a-secret\n")
	signer.Region = signer.ProfileRegion(t.Context())
	assert.Check(t, cmp.ErrorContains(signer.Check(t.Context()), "process"))
	refused := send(route, "POST /api/model/a", "")
	assert.Check(t, cmp.Equal(refused.Code, http.StatusUnauthorized))
	assert.Check(t, cmp.Contains(refused.Body.String(), "aws sso login"))
	assert.Check(t, !strings.Contains(refused.Body.String(), "half-a-secret"))

	write("[profile work]\naws_access_key_id = AKIAWORK\naws_secret_access_key = s\naws_session_token = session\n")
	got := echo(t, route, "Authorization", "the sandbox's", "X-Api-Key", "its key", "X-Amz-Target", "Other")
	assert.Check(t, cmp.Regexp(`^AWS4-HMAC-SHA256 Credential=AKIAWORK/\d{8}/eu-west-1/bedrock/`, got.Header.Get("Authorization")))
	assert.Check(t, cmp.Equal(got.Header.Get("X-Amz-Security-Token"), "session"))
	assert.Check(t, cmp.Equal(got.Header.Get("X-Api-Key")+got.Header.Get("X-Amz-Target"), ""))
}

func TestGoogleFollowsANewLogin(t *testing.T) {
	var granted atomic.Int32
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.FormValue("refresh_token") != "new" {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"access_token": "access-%d", "token_type": "Bearer", "expires_in": 3600}`, granted.Add(1))
	}))
	defer tokens.Close()
	file := filepath.Join(t.TempDir(), "credentials.json")
	logIn := func(token string) {
		const format = `{"type": "authorized_user", "refresh_token": %q, "token_uri": %q, "quota_project_id": "payer"}`
		assert.NilError(t, os.WriteFile(file, fmt.Appendf(nil, format, token, tokens.URL), 0o600))
	}
	route := echoRoute(t)
	route.Signer = &Google{File: file, Transport: &http.Transport{DisableKeepAlives: true}}

	logIn("revoked")
	refused := send(route, "POST /api/model/a", "")
	assert.Check(t, cmp.Equal(refused.Code, http.StatusUnauthorized))
	assert.Check(t, cmp.Contains(refused.Body.String(), "gcloud auth application-default login"))

	logIn("new")
	for range 2 {
		got := echo(t, route, "X-Goog-User-Project", "another", "X-Goog-Api-Key", "placeholder").Header
		assert.Check(t, cmp.Equal(got.Get("Authorization"), "Bearer access-1"))
		assert.Check(t, cmp.Equal(got.Get("X-Goog-User-Project")+got.Get("X-Goog-Api-Key"), "payer"))
	}

	tokens.Close()
	route.Signer = &Google{File: file, Transport: &http.Transport{}}
	assert.Check(t, cmp.Equal(send(route, "POST /api/model/a", "").Code, http.StatusServiceUnavailable))
}
