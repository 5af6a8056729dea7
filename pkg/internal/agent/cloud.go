package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/tunnel"
)

// cloud is a vendor that serves an agent's models from the user's own account. The agent calls it through the
// tunnel, and the host adds the credentials, which could do much else in that account.
type cloud struct {
	name   string
	toggle string // the variable that turns it on
	open   func(context.Context, CloudSources) (cloudWay, error)
}

// CloudSources are what a cloud is chosen from.
type CloudSources struct {
	Host      Variables // see HostEnvironment
	Workspace Variables // which a repository sets, so they never decide where a call goes
	Transport *http.Transport
}

// cloudWay is how an agent reaches a cloud.
type cloudWay struct {
	route  tunnel.Route
	inside Variables
	unset  []string
	detail string // for the user: where, and with what
	key    string // the variable with the key, if that is what pays
}

var (
	claudeClouds = []cloud{
		{name: "Amazon Bedrock", toggle: "CLAUDE_CODE_USE_BEDROCK", open: openBedrock},
		{name: "Vertex AI", toggle: "CLAUDE_CODE_USE_VERTEX", open: openClaudeVertex},
		{name: "Microsoft Foundry", toggle: "CLAUDE_CODE_USE_FOUNDRY", open: openFoundry},
	}
	geminiClouds = []cloud{{name: "Vertex AI", toggle: geminiVertex, open: openGeminiVertex}}
)

const geminiVertex = "GOOGLE_GENAI_USE_VERTEXAI"

// cloudVariable matches the variables that are read on the host for a cloud.
var cloudVariable = regexp.MustCompile(`^(CLAUDE_CODE_(USE|SKIP)_(BEDROCK|VERTEX|FOUNDRY)(_AUTH)?|CLOUD_ML_REGION|` +
	`ANTHROPIC_(BEDROCK|VERTEX|FOUNDRY)_(BASE_URL|PROJECT_ID|RESOURCE|API_KEY)|GOOGLE_APPLICATION_CREDENTIALS|` +
	`AWS_(PROFILE|(DEFAULT_)?REGION|BEARER_TOKEN_BEDROCK|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|` +
	`CONFIG_FILE|SHARED_CREDENTIALS_FILE))$`)

func (v Variables) isOn(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(v[name])))
}

// UsesCloud reports whether the user has turned a cloud on. A repository's variables cannot.
func (a *Adapter) UsesCloud(host Variables) bool {
	return slices.ContainsFunc(a.clouds, func(c cloud) bool { return host.isOn(c.toggle) })
}

// CloudCredentials returns the way to the cloud, if UsesCloud. It fails if the host has no credentials for it.
func (a *Adapter) CloudCredentials(ctx context.Context, sources CloudSources) (Credentials, error) {
	chosen := a.clouds[slices.IndexFunc(a.clouds, func(c cloud) bool { return sources.Host.isOn(c.toggle) })]
	way, err := chosen.open(ctx, sources)
	advice := "check that your account may use this model"
	if way.key != "" {
		advice = "correct " + way.key + ", or " + advice
	}
	if signer := way.route.Signer; err == nil && signer != nil {
		advice = signer.Advice() + ", and " + advice
		if err = signer.Check(ctx); err != nil {
			err = fmt.Errorf("the host has no working credentials; %s. The cause: %w", signer.Advice(), err)
		}
	}
	if err != nil {
		return Credentials{}, fmt.Errorf("%s tells %s to use %s, but %w", chosen.toggle, a.name, chosen.name, err)
	}
	way.inside[chosen.toggle] = "true"
	for _, other := range a.clouds {
		if other.toggle != chosen.toggle {
			way.unset = append(way.unset, other.toggle)
		}
	}
	return Credentials{
		Variables: way.inside, Unset: way.unset, Routes: []tunnel.Route{way.route}, cloudAdvice: advice,
		Notice: fmt.Sprintf("%s uses %s %s", a.name, chosen.name, way.detail),
	}, nil
}

// payWithKey sets the header that has the key in one of the host's variables.
func (w *cloudWay) payWithKey(host Variables, variable, header, prefix string) {
	w.route.Header.Set(header, prefix+strings.TrimSpace(host[variable]))
	w.key, w.detail = variable, w.detail+", with "+variable
}

// payAtOwnServer is for a company's server that adds the cloud's credentials itself.
func (w *cloudWay) payAtOwnServer(host Variables) {
	if host["ANTHROPIC_AUTH_TOKEN"] != "" {
		w.payWithKey(host, "ANTHROPIC_AUTH_TOKEN", "Authorization", "Bearer ")
	}
}

// hostLabel matches what may become a part of a server's name.
var hostLabel = regexp.MustCompile(`^[A-Za-z0-9-]{1,63}$`)

var (
	bedrockCall    = regexp.MustCompile(`^POST /model/[^/]+/(invoke|invoke-with-response-stream|count-tokens)$`)
	bedrockListing = regexp.MustCompile(`^GET /inference-profiles(/[^/]+)?$`)
)

func openBedrock(ctx context.Context, sources CloudSources) (cloudWay, error) {
	host := sources.Host
	signer := &tunnel.AWS{Variables: host, Transport: sources.Transport}
	region := host[host.first("AWS_REGION", "AWS_DEFAULT_REGION")]
	if region == "" {
		region = cmp.Or(signer.ProfileRegion(ctx), "us-east-1")
	}
	if !hostLabel.MatchString(region) {
		return cloudWay{}, fmt.Errorf("%q is no region; set AWS_REGION to one such as us-east-1", region)
	}
	base, err := host.address("ANTHROPIC_BEDROCK_BASE_URL")
	if err != nil {
		return cloudWay{}, err
	}
	way := cloudWay{detail: "in " + region, route: tunnel.Route{
		Name: "bedrock", Header: host.customHeaders(),
		Target: func(method, path string) string {
			switch call := method + " " + path; {
			case bedrockCall.MatchString(call):
				return cmp.Or(base, "https://bedrock-runtime."+region+".amazonaws.com") + path
			case bedrockListing.MatchString(call):
				return cmp.Or(base, "https://bedrock."+region+".amazonaws.com") + path
			}
			return ""
		},
	}}
	way.inside = bedrockRegionVariables(region, sources)
	way.inside["ANTHROPIC_BEDROCK_BASE_URL"], way.inside["CLAUDE_CODE_SKIP_BEDROCK_AUTH"] = way.route.Address(), "1"
	switch {
	case host["AWS_BEARER_TOKEN_BEDROCK"] != "":
		way.payWithKey(host, "AWS_BEARER_TOKEN_BEDROCK", "Authorization", "Bearer ")
	case host.isOn("CLAUDE_CODE_SKIP_BEDROCK_AUTH"):
		way.payAtOwnServer(host)
	default:
		signer.Region, way.route.Signer = region, signer
		way.detail += ", with the host's AWS " + awsSource(host)
	}
	return way, nil
}

func awsSource(host Variables) string {
	if host["AWS_PROFILE"] == "" {
		return "credentials"
	}
	return fmt.Sprintf("profile %q", host["AWS_PROFILE"])
}

// bedrockRegionVariables tell Claude the region, by which it names its models.
// A workspace's own region, such as that of LocalStack, stays for the agent's commands.
func bedrockRegionVariables(region string, sources CloudSources) Variables {
	const prefixVariable = "ANTHROPIC_BEDROCK_REGION_PREFIX"
	own := sources.Workspace[sources.Workspace.first("AWS_REGION", "AWS_DEFAULT_REGION")]
	if own == "" || own == region || strings.HasPrefix(region, "us-gov-") { // which has no prefix that can be set
		return Variables{"AWS_REGION": region}
	}
	area, _, _ := strings.Cut(region, "-")
	prefix := map[string]string{"us": "us", "eu": "eu", "ap": "apac"}[area]
	return Variables{prefixVariable: cmp.Or(sources.Host[prefixVariable], prefix, "global")}
}

// vertexCall has the API's version, the location if the agent names one, and the model with its action.
var vertexCall = regexp.MustCompile(`^POST (/v1(?:beta1)?)(?:/projects/[^/]+/locations/([a-z0-9-]+))?` +
	`(/publishers/(?:anthropic|google)/models/[\w.@%-]+:` +
	`(?:rawPredict|streamRawPredict|generateContent|streamGenerateContent|countTokens|embedContent))$`)

var projectID = regexp.MustCompile(`^[\w.:-]+$`)

// vertex is where calls to Vertex AI go. Without a project, a key pays.
type vertex struct {
	project  string
	location string // "" for the one that each call names
	base     string
}

func (v vertex) target(method, path string) string {
	match := vertexCall.FindStringSubmatch(method + " " + path)
	if match == nil {
		return ""
	}
	version, location, model := match[1], cmp.Or(v.location, match[2], "global"), match[3]
	server := "https://" + location + "-aiplatform.googleapis.com"
	switch location {
	case "global":
		server = "https://aiplatform.googleapis.com"
	case "us", "eu":
		server = "https://aiplatform." + location + ".rep.googleapis.com"
	}
	if v.project != "" {
		model = "/projects/" + v.project + "/locations/" + location + model
	}
	return strings.TrimSuffix(cmp.Or(v.base, server), version) + version + model
}

func (w *cloudWay) payWithGoogle(sources CloudSources) {
	w.route.Signer = &tunnel.Google{File: sources.Host["GOOGLE_APPLICATION_CREDENTIALS"], Transport: sources.Transport}
	w.detail += ", with the host's Google credentials"
}

func openClaudeVertex(_ context.Context, sources CloudSources) (cloudWay, error) {
	const projectVariable, regionVariable = "ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"
	host := sources.Host
	project := host[host.first(projectVariable, "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT")]
	if !projectID.MatchString(project) {
		return cloudWay{}, errors.New("no project is named; set " + projectVariable + " to its id")
	}
	base, err := host.address("ANTHROPIC_VERTEX_BASE_URL")
	if err != nil {
		return cloudWay{}, err
	}
	route := tunnel.Route{
		Name: "vertex", Header: host.customHeaders(), Target: vertex{project: project, base: base}.target,
	}
	way := cloudWay{route: route, detail: "in the project " + project, inside: Variables{
		"ANTHROPIC_VERTEX_BASE_URL": route.Address() + "/v1", "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
		projectVariable: project,
	}}
	if host[regionVariable] != "" {
		way.inside[regionVariable] = host[regionVariable]
	}
	if host.isOn("CLAUDE_CODE_SKIP_VERTEX_AUTH") {
		way.payAtOwnServer(host)
	} else {
		way.payWithGoogle(sources)
	}
	return way, nil
}

func openGeminiVertex(_ context.Context, sources CloudSources) (cloudWay, error) {
	const keyVariable = "GOOGLE_API_KEY"
	host := sources.Host
	base, err := host.address("GOOGLE_VERTEX_BASE_URL")
	if err != nil {
		return cloudWay{}, err
	}
	to := vertex{
		project:  host[host.first("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID")],
		location: host["GOOGLE_CLOUD_LOCATION"], base: base,
	}
	way := cloudWay{route: tunnel.Route{Name: "vertex", Header: http.Header{}}}
	switch {
	case host[keyVariable] != "":
		to.project, to.location, way.detail = "", "global", "in express mode"
		way.payWithKey(host, keyVariable, "X-Goog-Api-Key", "")
	case projectID.MatchString(to.project) && hostLabel.MatchString(to.location):
		way.detail = "in the project " + to.project
		way.payWithGoogle(sources)
	default:
		return cloudWay{}, errors.New("no project and location are named; " +
			"set GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION, or " + keyVariable)
	}
	way.route.Target = to.target
	// With a key, it looks for no credentials of its own.
	way.inside = Variables{"GOOGLE_VERTEX_BASE_URL": way.route.Address(), keyVariable: "sandbox-placeholder"}
	return way, nil
}

func openFoundry(_ context.Context, sources CloudSources) (cloudWay, error) {
	const (
		resourceVariable = "ANTHROPIC_FOUNDRY_RESOURCE"
		addressVariable  = "ANTHROPIC_FOUNDRY_BASE_URL"
		keyVariable      = "ANTHROPIC_FOUNDRY_API_KEY"
	)
	host := sources.Host
	base, err := host.address(addressVariable)
	if err != nil {
		return cloudWay{}, err
	}
	way := cloudWay{detail: "at " + addressVariable, unset: []string{resourceVariable}}
	if resource := host[resourceVariable]; base == "" {
		if !hostLabel.MatchString(resource) {
			return cloudWay{}, errors.New("no resource is named; set " + resourceVariable + " or " + addressVariable)
		}
		base, way.detail = "https://"+resource+".services.ai.azure.com/anthropic", "in the resource "+resource
	}
	way.route = tunnel.Route{Name: "foundry", Header: host.customHeaders(), Target: modelCallsAt(base, "")}
	way.inside = Variables{addressVariable: way.route.Address(), keyVariable: "sandbox-placeholder"}
	switch {
	case host[keyVariable] != "":
		way.payWithKey(host, keyVariable, "X-Api-Key", "")
	case host.isOn("CLAUDE_CODE_SKIP_FOUNDRY_AUTH"):
		way.payAtOwnServer(host)
	default:
		return cloudWay{}, errors.New("a sandbox cannot use a login to Azure; set " + keyVariable)
	}
	return way, nil
}
