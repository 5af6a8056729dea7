package swarm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"

	"github.com/docker/go-units"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/swarmjob"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Request is a batch as the user has asked for it.
type Request struct {
	Selection issues.Selection
	Agent     launcher.Choice
	Task      run.Task
	Options   publish.Options
	// Parallel is the most jobs to submit, or 0 for one for each issue.
	Parallel int
	Build    bool
	Share    []string
	Yes      bool
}

// Batch is the issues of a Request, once each has a job or needs none.
type Batch struct {
	// Issues have a job. Submitted of them have just got it.
	Issues    []Issue
	Submitted int
	Skipped   []issues.Outcome
}

// batchLabel is the same for the same command, on every machine.
func batchLabel(selection issues.Selection) string {
	return names.Digest(selection.Label, fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(selection.Numbers)))))[:12]
}

// Submit gives a job to each selected issue that needs work and has none.
func (c *Client) Submit(ctx context.Context, request Request) (batch Batch, _ error) {
	selected, err := issues.Select(ctx, c.Upstream, c.Events, request.Selection)
	if err != nil {
		return batch, err
	}
	jobs, err := c.jobs(ctx)
	if err != nil {
		return batch, err
	}
	for _, j := range jobs {
		// An issue of this batch may have been closed, or have lost its label, since.
		isOfBatch := j.Labels[names.LabelBatch] == batchLabel(request.Selection)
		if isOfBatch || slices.ContainsFunc(selected, func(issue forge.Issue) bool { return j.has(issue.Number) }) {
			batch.Issues = append(batch.Issues, j.issues...)
		}
	}
	var fresh []Issue
	local := &issues.Batch{Upstream: c.Upstream, States: c.States, Options: request.Options}
	for _, issue := range selected {
		if slices.ContainsFunc(jobs, func(j job) bool { return j.has(issue.Number) }) {
			continue
		}
		skipped, err := local.Skipped(ctx, issue)
		switch {
		case err != nil:
			return batch, err
		case skipped != nil:
			batch.Skipped = append(batch.Skipped, *skipped)
		default:
			fresh = append(fresh, Issue{Number: issue.Number, Title: text.OneLine(issue.Title, 100)})
		}
	}
	if len(fresh) > 0 {
		batch.Submitted, err = c.submit(ctx, request, fresh)
	}
	batch.Issues = slices.SortedFunc(slices.Values(append(batch.Issues, fresh...)), func(a, b Issue) int { return a.Number - b.Number })
	return batch, err
}

// submit checks all that it can before it makes anything.
func (c *Client) submit(ctx context.Context, request Request, fresh []Issue) (submitted int, _ error) {
	if err := c.Upstream.Fetch(ctx, c.Events, c.Upstream.Base); err != nil {
		return 0, fmt.Errorf("jobs start from the remote's newest %s, which cannot be fetched: %w", c.Upstream.Base, err)
	}
	cfg, err := c.baseConfig(ctx)
	if err != nil {
		return 0, err
	}
	spec := engine.JobSpec{Reserved: reservation(cfg.Limits)}
	if spec.Image, err = c.findImage(ctx, cfg.User.Swarm.Image); err != nil {
		return 0, err
	}
	nodes, err := c.Manager.Nodes(ctx)
	if err := cmp.Or(err, checkFit(spec.Reserved, nodes)); err != nil {
		return 0, err
	}
	if err := c.Upstream.Forge.CheckToken(ctx, c.Upstream.Base, request.Options.Wait); err != nil {
		return 0, err
	}
	order, err := c.newOrder(ctx, request, cfg)
	if err != nil {
		return 0, err
	}
	data, err := order.Encode()
	if err != nil {
		return 0, err
	}
	labels := map[string]string{names.LabelRepository: c.repository()}
	if spec.Secret, err = c.Manager.CreateSecret(ctx, c.namePrefix()+order.ID[:12], labels, data); err != nil {
		return 0, fmt.Errorf("store the batch's secret in the Swarm: %w", err)
	}
	defer c.Events.SlowStep("Submitting the jobs")()
	for _, group := range deal(fresh, request.Parallel) {
		var created bool
		if created, err = c.Manager.CreateJob(ctx, c.specFor(spec, request, group)); err != nil {
			err = fmt.Errorf("the job of issue #%d could not be submitted; those before it go on, and the same command submits the rest: %w",
				group[0].Number, err)
			break
		} else if created { // otherwise another client has just submitted it
			submitted += len(group)
		}
	}
	if submitted == 0 {
		err = errors.Join(err, c.Manager.RemoveSecret(context.WithoutCancel(ctx), spec.Secret.ID))
	}
	return submitted, err
}

// namePrefix begins the names of the repository's jobs and secrets.
func (c *Client) namePrefix() string {
	return "sandbox-" + names.Slug(path.Base(c.Access.Repo), 20) + "-" + names.Digest(c.repository())[:6] + "-"
}

// specFor names a job for its first issue. The Swarm refuses a second of that name, whoever asks.
func (c *Client) specFor(spec engine.JobSpec, request Request, group []Issue) engine.JobSpec {
	listed, _ := json.Marshal(group) // it is plain data
	spec.Name, spec.Args = c.namePrefix()+issues.Branch(group[0].Number), []string{swarmjob.JobCommand}
	spec.Labels = map[string]string{
		names.LabelRepository: c.repository(), names.LabelBatch: batchLabel(request.Selection), names.LabelIssues: string(listed),
	}
	for _, issue := range group {
		spec.Args = append(spec.Args, strconv.Itoa(issue.Number))
	}
	return spec
}

// deal returns the issues of each job. A Swarm cannot cap a number of services, so under a cap that many jobs share the issues.
func deal(fresh []Issue, parallel int) [][]Issue {
	groups := make([][]Issue, min(cmp.Or(parallel, len(fresh)), len(fresh)))
	for n, issue := range fresh {
		groups[n%len(groups)] = append(groups[n%len(groups)], issue)
	}
	return groups
}

// reservation has defaults, since a Swarm starts every job at once that reserves nothing.
func reservation(limits config.Limits) engine.Share {
	return engine.Share{Cores: math.Round(float64(cmp.Or(limits.CPUs, 1))*1000) / 1000, Memory: int64(cmp.Or(limits.Memory, units.GiB))}
}

func describeShare(share engine.Share) string {
	unit := "CPUs"
	if share.Cores == 1 {
		unit = "CPU"
	}
	return fmt.Sprintf("%g %s and %s", share.Cores, unit, text.Size(share.Memory))
}

// checkFit fails if a job would wait even on an idle Swarm.
func checkFit(reserved engine.Share, nodes []engine.Node) error {
	var sizes []string
	for _, node := range nodes {
		if !node.TakesJobs {
			continue
		}
		if node.Size.Cores >= reserved.Cores && node.Size.Memory >= reserved.Memory {
			return nil
		}
		sizes = append(sizes, node.Name+" has "+describeShare(node.Size))
	}
	if len(sizes) == 0 {
		return errors.New("no Linux node of the Swarm is up and active; see `docker node ls`")
	}
	return fmt.Errorf("no node can fit a job, which reserves %s: %s; lower `limits` in the base's %s or in your %s, or add a larger node",
		describeShare(reserved), text.List(sizes), config.FileName, config.UserFileName)
}

func (c *Client) findImage(ctx context.Context, name string) (engine.SwarmImage, error) {
	const advice = "build it with `make worker-image`, and push it to a registry that every node can reach"
	file, _ := config.UserFile()
	if name == "" {
		return engine.SwarmImage{}, fmt.Errorf("--swarm needs the worker image; %s. Then name it in %s, as `swarm: {image: IMAGE}`", advice, file)
	}
	image, err := c.Manager.FindImage(ctx, name)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the manager cannot find the worker image %s (%w); correct swarm.image in %s, run `docker login`, or %s",
			name, err, file, advice)
	}
	return image, err
}
