package forge

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const maxReason = 500

// explain words a failed step for the user, without the token. status is 0 if no reply came.
func (c connection) explain(step string, status int, err error) error {
	var unsent *url.Error
	if errors.As(err, &unsent) {
		return fmt.Errorf("cannot %s of %s: %w", step, c.location, unsent.Err) // its URL may be a signed one
	}
	reason := strings.ReplaceAll(err.Error(), c.login.secret, "***")
	if len(reason) > maxReason {
		reason = strings.ToValidUTF8(reason[:maxReason], "") + "..."
	}
	switch status {
	case http.StatusUnauthorized:
		return fmt.Errorf("%s rejected the token from %s; %s", &c.site, c.login.source, tokenAdvice(c.location))
	case http.StatusForbidden:
		reason += "; check the permissions of the token from " + c.login.source
	case http.StatusNotFound:
		reason = "not found; check that it exists and that the token from " + c.login.source +
			" may see it, or name another repository with forge.repo in sandbox.yaml"
	}
	return fmt.Errorf("cannot %s of %s: %s", step, c.location, reason)
}
