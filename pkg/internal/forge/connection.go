package forge

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Location is where a repository is.
type Location struct {
	Site        url.URL // the forge's front page, without a final slash
	Owner, Name string  // Owner may be a path of groups
}

// String returns the repository's web address.
func (l Location) String() string { return l.Site.String() + "/" + l.FullName() }

// FullName returns owner/name.
func (l Location) FullName() string { return l.Owner + "/" + l.Name }

var closingPhrase = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(\S*?)(?:#|/issues/)(\d+)\b`)

// Closes reports whether a pull request's text says that it closes an issue of this repository.
func (l Location) Closes(text string, issue int) bool {
	return slices.ContainsFunc(closingPhrase.FindAllStringSubmatch(text, -1), func(match []string) bool {
		repo := strings.TrimSuffix(match[1], "/-") // as in GitLab's addresses
		ours := repo == "" || strings.EqualFold(repo, l.FullName()) || strings.EqualFold(repo, l.String())
		return ours && match[2] == strconv.Itoa(issue)
	})
}

// Connection is what a Kind builds its Forge on.
type Connection struct {
	Location Location
	Fork     *Fork    // nil if branches are pushed to Location
	API      *url.URL // the root of the REST API, with a final slash
	// HTTP signs the requests to the API, waits out rate limits and repeats reads that fail.
	HTTP *http.Client

	login       Credential
	tokenAdvice string
}

// maxReason is the most of a server's error that is shown, in bytes.
const maxReason = 500

// Explain words a failed step for the user, without the token. status is 0 if no reply came.
func (c Connection) Explain(step string, status int, err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("cannot %s of %s: %w; to trust your company's authority, list its certificate under "+
			"`certificates` in your %s", step, c.Location, untrusted, config.UserFileName)
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot %s of %s: %w", step, c.Location, unsent.Err) // its URL may be a signed one
	}
	reason := strings.ReplaceAll(err.Error(), c.login.Secret, "***")
	if len(reason) > maxReason {
		reason = strings.ToValidUTF8(reason[:maxReason], "") + "..."
	}
	switch status {
	case http.StatusUnauthorized:
		return fmt.Errorf("%s rejected the token from %s; %s", &c.Location.Site, c.login.Source, c.tokenAdvice)
	case http.StatusForbidden:
		reason += "; check the permissions of the token from " + c.login.Source
	case http.StatusNotFound:
		reason = "not found; check that it exists and that the token from " + c.login.Source +
			" may see it, or name another repository with forge.repo in sandbox.yaml"
	}
	return fmt.Errorf("cannot %s of %s: %s", step, c.Location, reason)
}

// NotAnIssue is the error of Forge.Issue for the number of a pull request.
func (c Connection) NotAnIssue(number int) error {
	return fmt.Errorf("#%d of %s is a pull request; give the number of an issue", number, c.Location)
}

// TryWrite fails if the token may not post to a path below the API's root. A forge looks at the token
// before the request, so this one is empty, and can create nothing. permission names what the token needs.
func (c Connection) TryWrite(ctx context.Context, permission string, path ...string) error {
	const step = "write to the pull requests"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.API.JoinPath(path...).String(),
		strings.NewReader("{}"))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if err != nil {
		return c.Explain(step, 0, err)
	}
	_ = response.Body.Close()
	switch response.StatusCode {
	case http.StatusForbidden, http.StatusLocked:
		return c.Lacks(step, permission+", and the repository must not be archived")
	case http.StatusUnauthorized, http.StatusNotFound:
		return c.Explain(step, response.StatusCode, errors.New(response.Status))
	}
	return nil
}

// Lacks is the error for a step that the token has no permission for.
func (c Connection) Lacks(step, permission string) error {
	return fmt.Errorf("the token from %s may not %s of %s; it needs %s", c.login.Source, step, c.Location, permission)
}
