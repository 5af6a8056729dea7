package forge

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
)

// CheckLog serves both forges, since the path is the same on each. Their
// clients would hold a whole log in memory, or not fetch it at all.
func (c connection) CheckLog(ctx context.Context, check Check) (string, error) {
	description, _ := readEnd(strings.NewReader(check.Description))
	if check.Job == 0 {
		return description, nil
	}
	address := c.api().JoinPath("repos", c.owner, c.name, "actions/jobs", strconv.FormatInt(check.Job, 10), "logs")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := c.http.Do(request)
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
