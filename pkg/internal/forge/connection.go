package forge

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Location is where a repository is.
type Location struct {
	Site        url.URL // the forge's front page, without a final slash
	Owner, Name string
}

// String returns the repository's web address.
func (l Location) String() string { return l.Site.String() + "/" + l.FullName() }

// FullName returns owner/name.
func (l Location) FullName() string { return l.Owner + "/" + l.Name }

var closingPhrase = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(\S*?)(?:#|/issues/)(\d+)\b`)

// Closes reports whether a pull request's text says that it closes an issue of this repository.
func (l Location) Closes(text string, issue int) bool {
	return slices.ContainsFunc(closingPhrase.FindAllStringSubmatch(text, -1), func(match []string) bool {
		ours := match[1] == "" || strings.EqualFold(match[1], l.FullName()) || strings.EqualFold(match[1], l.String())
		return ours && match[2] == strconv.Itoa(issue)
	})
}

// Connection is what a Kind builds its Forge on.
type Connection struct {
	Location Location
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

// ActionsLog is Forge.CheckLog for the Actions API, whose path is the same on GitHub and Gitea.
// Their client libraries would hold a whole log in memory, or not fetch it at all.
func (c Connection) ActionsLog(ctx context.Context, check Check) (string, error) {
	description, _ := readEnd(strings.NewReader(check.Description))
	if check.Job == 0 {
		return description, nil
	}
	job := strconv.FormatInt(check.Job, 10)
	address := c.API.JoinPath("repos", c.Location.Owner, c.Location.Name, "actions/jobs", job, "logs")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return description, ctx.Err()
	}
	defer func() { _ = response.Body.Close() }()
	end, err := readEnd(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return description, ctx.Err() // logs expire, and need a permission of their own
	}
	return cmp.Or(end, description), nil
}

func readEnd(log io.Reader) (string, error) {
	end := bounded.Tail{Limit: MaxLog}
	_, err := io.Copy(&end, log)
	return end.String(), err
}
