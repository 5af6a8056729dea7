package forge_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/github"
)

func TestAForgeWithAPrivateAuthorityNeedsItsCertificate(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"number": 1, "title": "Reached"}`)
	}))
	defer server.Close()
	t.Setenv("GH_HOST", server.Listener.Addr().String())
	t.Setenv("GH_ENTERPRISE_TOKEN", "token")
	repo := forgetest.Checkout(t, server.URL+"/owner/app.git")
	readIssue := func(certificates ...string) (forge.Issue, error) {
		registry := forge.Registry{
			Kinds: []forge.Kind{github.Kind()}, FirstRetryPause: time.Millisecond, User: config.User{Certificates: certificates},
		}
		opened, err := registry.Open(t.Context(), repo, registry.Route(t.Context(), repo, "main", "", config.Forge{Type: "github"}), nil)
		assert.NilError(t, err)
		return opened.Issue(t.Context(), 1)
	}

	_, err := readIssue()
	assert.ErrorContains(t, err, "under `certificates` in your config.yaml")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	issue, err := readIssue(fs.NewFile(t, "authority", fs.WithBytes(authority)).Path())
	assert.NilError(t, err)
	assert.Equal(t, issue.Title, "Reached")
}
