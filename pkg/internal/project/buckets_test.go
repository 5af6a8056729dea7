package project

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func TestBucketsGetHostNames(t *testing.T) {
	files := fs.WithFiles(map[string]string{"deps.edn": "{}", "compose.yaml": `services:
  app: {image: x}
  minio: {image: x, environment: {AWS_ENDPOINT_URL: "http://minio:9000"}}
  own: {image: x, environment: {AWS_ENDPOINT_URL_S3: "http://minio:9000"}}`})
	cfg := config.Config{
		Addons:    &config.List{"localstack"},
		Variables: map[string]string{"REPL_AWS_BUCKETS": "uploads, my.reports Not/valid"},
	}
	m := model(t, "topic", cfg, files)
	out := generate(t, m)
	assert.DeepEqual(t, out.Services["localstack"].Networks["default"].Aliases,
		[]string{"s3.localstack", "uploads.s3.localstack", "my.reports.s3.localstack"})
	for _, name := range []string{"repl", "workspace"} {
		assert.Equal(t, *out.Services[name].Environment["AWS_ENDPOINT_URL_S3"], "http://s3.localstack:4566")
	}
	assert.Check(t, cmp.Nil(out.Services["minio"].Environment["AWS_ENDPOINT_URL_S3"]))
	assert.Equal(t, *out.Services["own"].Environment["AWS_ENDPOINT_URL_S3"], "http://minio:9000")

	contained := cfg
	contained.Network.Allow = &config.Hosts{}
	out = generate(t, model(t, "topic", contained, fs.WithFile("deps.edn", "{}")))
	assert.Check(t, cmp.Contains(*out.Services["repl"].Environment["NO_PROXY"], "uploads.s3.localstack"))

	m.FirstRelease = true
	assert.Check(t, cmp.Nil(generate(t, m).Services["repl"].Environment["AWS_ENDPOINT_URL_S3"]))
	cfg.Variables = nil
	out = generate(t, model(t, "topic", cfg, files))
	assert.Check(t, cmp.Nil(out.Services["repl"].Environment["AWS_ENDPOINT_URL_S3"]))
}
