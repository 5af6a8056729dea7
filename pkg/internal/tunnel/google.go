package tunnel

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const googleScope = "https://www.googleapis.com/auth/cloud-platform"

// Google signs calls to Vertex AI with the host's application default credentials.
type Google struct {
	// File, if set, has the credentials.
	File      string
	Transport http.RoundTripper

	mu    sync.Mutex
	found *google.Credentials
}

func (g *Google) load() (*google.Credentials, error) {
	// The library keeps this context for each renewal.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient,
		&http.Client{Transport: g.Transport, Timeout: 30 * time.Second})
	if g.File == "" {
		return google.FindDefaultCredentials(ctx, googleScope)
	}
	content, err := os.ReadFile(g.File)
	if err != nil {
		return nil, err
	}
	//nolint:staticcheck // the file is the user's own, and may be of any type
	return google.CredentialsFromJSON(ctx, content, googleScope)
}

// token reads the credentials again after a failure, since the user may have logged in anew.
func (g *Google) token() (_ *oauth2.Token, file []byte, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.found != nil {
		if token, err := g.found.TokenSource.Token(); err == nil {
			return token, g.found.JSON, nil
		}
	}
	if g.found, err = g.load(); err != nil {
		return nil, nil, err
	}
	token, err := g.found.TokenSource.Token()
	return token, g.found.JSON, err
}

// Check implements Signer.
func (g *Google) Check(context.Context) error {
	_, _, err := g.token()
	return err
}

// Sign implements Signer.
func (g *Google) Sign(request *http.Request, _ []byte) error {
	token, file, err := g.token()
	if err != nil {
		return err
	}
	token.SetAuthHeader(request)
	var billed struct {
		Project string `json:"quota_project_id"`
	}
	if json.Unmarshal(file, &billed) == nil && billed.Project != "" {
		request.Header.Set("X-Goog-User-Project", billed.Project)
	}
	return nil
}

// Advice implements Signer.
func (*Google) Advice() string {
	return "run `gcloud auth application-default login` on the host, or set GOOGLE_APPLICATION_CREDENTIALS"
}
