package project

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
)

const (
	localStack = "localstack"
	// s3Host is not the service's own name, since LocalStack looks for a bucket only in a host that has ".s3.".
	s3Host = "s3." + localStack

	endpointVariable   = "AWS_ENDPOINT_URL"
	s3EndpointVariable = "AWS_ENDPOINT_URL_S3"
)

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)

// nameBuckets makes BUCKET.s3.localstack resolve for each bucket that the repl creates, and points the SDKs
// there: most put the bucket in the host name, and the engine's DNS has no wildcards.
func (g *generator) nameBuckets() {
	hosts := g.bucketHosts()
	if len(hosts) == 0 || g.model.FirstRelease || !slices.Contains(g.model.Addons, localStack) {
		return
	}
	networks := g.out.Services[localStack].Networks
	for key, network := range networks {
		if definition.IsOwnNetwork(g.out.Networks[key]) {
			networks[key] = cmp.Or(network, &types.ServiceNetworkConfig{})
			networks[key].Aliases = slices.Concat(networks[key].Aliases, []string{s3Host}, hosts)
		}
	}
	endpoint := g.model.Options[localStack].Provides[endpointVariable]
	s3Endpoint := strings.Replace(endpoint, localStack, s3Host, 1)
	for name, service := range g.out.Services {
		// The variable for S3 wins over the general one, so a service with an endpoint of its own must not get it.
		used := service.Environment[endpointVariable]
		if used != nil && *used == endpoint && g.Environment[name][s3EndpointVariable] == nil {
			service.Environment[s3EndpointVariable] = &s3Endpoint
		}
	}
}

// bucketHosts passes over a name that S3 would refuse, which the repl's set-up reports.
func (g *generator) bucketHosts() (hosts []string) {
	buckets := g.Environment[g.repl()]["REPL_AWS_BUCKETS"]
	if buckets == nil {
		return nil
	}
	for bucket := range strings.FieldsSeq(strings.ReplaceAll(*buckets, ",", " ")) {
		if host := bucket + "." + s3Host; bucketName.MatchString(bucket) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
