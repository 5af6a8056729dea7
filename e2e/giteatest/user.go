package giteatest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// Password is that of every account.
const Password = "dummy-password"

// Object is the body of a request.
type Object map[string]any

// User is an account, with a token that has every scope.
type User struct {
	Name   string
	Token  string
	server *Server
}

// User creates an account that is no administrator.
func (s *Server) User(t testing.TB, name string) User {
	t.Helper()
	s.admin.Call(t, "POST", "/admin/users", Object{
		"username": name, "email": name + "@example.com", "password": Password, "must_change_password": false,
	}, nil)
	return s.login(t, name)
}

func (s *Server) login(t testing.TB, name string) User {
	t.Helper()
	return User{Name: name, server: s}.WithScopes(t, "all")
}

// WithScopes returns the user with a new token.
func (u User) WithScopes(t testing.TB, scopes ...string) User {
	t.Helper()
	var token struct{ SHA1 string }
	u.Token = Password
	u.Call(t, "POST", "/users/"+u.Name+"/tokens", Object{"name": strings.Join(scopes, " "), "scopes": scopes}, &token)
	u.Token = token.SHA1
	return u
}

// CloneURL returns the address of the repository "owner/name", with the user's credentials in it.
func (u User) CloneURL(repo string) string {
	return strings.Replace(u.server.URL, "://", "://"+u.Name+":"+u.Token+"@", 1) + "/" + repo + ".git"
}

// Call makes a request to a path below /api/v1, which must succeed, and decodes
// the reply into result. body and result may be nil.
func (u User) Call(t testing.TB, method, path string, body Object, result any) {
	t.Helper()
	status, reply := u.Try(t, method, path, body)
	assert.Assert(t, status/100 == 2, "%s %s: %d %s", method, path, status, reply)
	if result != nil {
		assert.NilError(t, json.Unmarshal(reply, result))
	}
}

// Try is Call for a request that may fail. It returns the status and the reply.
func (u User) Try(t testing.TB, method, path string, body Object) (int, []byte) {
	t.Helper()
	var encoded bytes.Buffer
	if body != nil {
		assert.NilError(t, json.NewEncoder(&encoded).Encode(body))
	}
	request, err := http.NewRequestWithContext(t.Context(), method, u.server.URL+"/api/v1"+path, &encoded)
	assert.NilError(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(u.Name, u.Token)
	response, err := http.DefaultClient.Do(request)
	assert.NilError(t, err)
	reply, err := io.ReadAll(response.Body)
	assert.NilError(t, err)
	assert.NilError(t, response.Body.Close())
	return response.StatusCode, reply
}
