// Package swarmjob is the job that works on issues on one node of a Swarm, and what it and its client say to each other.
//
// The client's Order reaches the job as a secret. The job's Reports go to its standard output, which is the
// only way back that needs nothing but the Swarm. Its log for people goes to its standard error.
package swarmjob

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/docker/go-units"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// The hidden commands that the worker image runs.
const (
	JobCommand     = "swarm-job"
	JanitorCommand = "swarm-janitor"
)

// orderFormat goes up with each change that an older job would misread or overlook.
const orderFormat = 1

// maxOrder is Swarm's limit for a secret, in bytes.
const maxOrder = 500*units.KiB - 1

// Order is all that the jobs of one submission need, besides their issues' numbers.
type Order struct {
	Format int
	// ID tells a job's restart from a later submission, whose limits begin anew.
	ID    string
	Forge forge.Access
	Base  string

	Agent   launcher.Choice
	Task    run.Task
	Options publish.Options
	Build   bool
	Share   []string

	// Keys are the agent's. They never enter a sandbox, or the job's own environment.
	Keys agent.Variables
	// Environment is set in the job, as it was in the client. Hidden are those of its values that no log may show.
	Environment map[string]string
	Hidden      []string

	AuthorName, AuthorEmail string
	// UserConfig is the part of config.yaml that holds on another machine, and Certificates those that it names.
	UserConfig   []byte
	Certificates string
	// Included are the files of .worktreeinclude, by their paths.
	Included map[string]File
}

// File is one that travels in an Order.
type File struct {
	Mode    fs.FileMode
	Content []byte
}

// Encode fails for an order that is too large for a secret.
func (o Order) Encode() ([]byte, error) {
	o.Format = orderFormat
	data, err := json.Marshal(o)
	if err == nil && len(data) > maxOrder {
		err = fmt.Errorf("the prompt, the certificates and the files of .worktreeinclude travel in a Swarm secret, which holds 500 KB, "+
			"and they take %s; shorten the prompt, or list fewer files", text.Size(int64(len(data))))
	}
	return data, err
}

// readOrder reads the job's secret.
func readOrder() (order Order, _ error) {
	data, err := os.ReadFile(engine.JobSecretFile)
	if err == nil {
		err = json.Unmarshal(data, &order)
	}
	if err != nil {
		return order, fmt.Errorf("this command is for the jobs of `run --swarm`, and found no order: %w", err)
	}
	if order.Format != orderFormat {
		return order, errors.New("the worker image is of another release than the plugin that submitted this job; " +
			"set swarm.image to that release's")
	}
	return order, nil
}

// secrets returns the values that no log may show.
func (o Order) secrets() []string {
	return slices.Concat([]string{o.Forge.Token}, o.Keys.Secrets(), o.Hidden)
}

func (o Order) setEnvironment() error {
	for _, name := range slices.Sorted(maps.Keys(o.Environment)) {
		if err := os.Setenv(name, o.Environment[name]); err != nil {
			return err
		}
	}
	return nil
}

// Report is one line of a job's standard output.
type Report struct {
	// Issue is 0 in a report of a failure that holds for all the job's issues.
	Issue int    `json:",omitempty"`
	State string `json:",omitempty"`
	URL   string `json:",omitempty"`
	// Outcome is set once the issue has ended.
	Outcome *issues.Outcome `json:",omitempty"`
	Failure string          `json:",omitempty"`
}

// maxReport is below the 16 KB at which an engine splits a line of a log.
const maxReport = 15_000

// line shortens an outcome until it fits.
func (r Report) line() []byte {
	r.Failure = text.Shorten(r.Failure, 2000)
	data, _ := json.Marshal(r) // it is plain data
	for keep := 2000; len(data) > maxReport && r.Outcome != nil && keep > 0; keep /= 2 {
		short := *r.Outcome
		short.Reply, short.Error = text.Shorten(short.Reply, keep), text.Shorten(short.Error, keep)
		short.Commits, short.Denied = short.Commits[:min(len(short.Commits), keep/50)], short.Denied[:min(len(short.Denied), keep/100)]
		short.Notices = append(slices.Clone(short.Notices[:min(len(short.Notices), keep/500)]), "This result is shortened; the job's log has all of it.")
		data, _ = json.Marshal(Report{Issue: r.Issue, State: r.State, URL: r.URL, Outcome: &short})
	}
	return append(data, '\n')
}
