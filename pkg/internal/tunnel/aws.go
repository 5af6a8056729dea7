package tunnel

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// awsRefresh is how long credentials are kept. Tools that log in to AWS rewrite its files, with no expiry in them.
const awsRefresh = 5 * time.Minute

// AWS signs calls to Bedrock as AWS's own tools would on the host: with a profile, single sign-on, a role or keys.
type AWS struct {
	// Variables are read before the process's own.
	Variables map[string]string
	Transport *http.Transport
	// Region is the one to sign for.
	Region string

	mu       sync.Mutex
	provider aws.CredentialsProvider
	loadedAt time.Time
}

func (a *AWS) load(ctx context.Context) (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.TLSClientConfig = a.Transport.TLSClientConfig.Clone()
	})
	options := []func(*config.LoadOptions) error{config.WithHTTPClient(client), config.WithRegion(a.Region)}
	v := a.Variables
	if file := v["AWS_CONFIG_FILE"]; file != "" {
		options = append(options, config.WithSharedConfigFiles([]string{file}))
	}
	if file := v["AWS_SHARED_CREDENTIALS_FILE"]; file != "" {
		options = append(options, config.WithSharedCredentialsFiles([]string{file}))
	}
	if profile := v["AWS_PROFILE"]; profile != "" { // it wins over keys, as it does for Claude on the host
		options = append(options, config.WithSharedConfigProfile(profile))
	} else if id := v["AWS_ACCESS_KEY_ID"]; id != "" {
		keys := credentials.NewStaticCredentialsProvider(id, v["AWS_SECRET_ACCESS_KEY"], v["AWS_SESSION_TOKEN"])
		options = append(options, config.WithCredentialsProvider(keys))
	}
	return config.LoadDefaultConfig(ctx, options...)
}

// ProfileRegion returns the region in the user's AWS configuration, or "".
func (a *AWS) ProfileRegion(ctx context.Context) string {
	loaded, _ := a.load(ctx) // Check reports a fault
	return loaded.Region
}

func (a *AWS) credentials(ctx context.Context) (aws.Credentials, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.provider == nil {
		loaded, err := a.load(ctx)
		if err != nil {
			return aws.Credentials{}, err
		}
		a.provider, a.loadedAt = loaded.Credentials, time.Now()
	}
	found, err := a.provider.Retrieve(ctx)
	if err != nil || !found.CanExpire && time.Since(a.loadedAt) > awsRefresh {
		a.provider = nil
	}
	return found, err
}

// Check implements Signer.
func (a *AWS) Check(ctx context.Context) error {
	_, err := a.credentials(ctx)
	return err
}

// Sign implements Signer.
func (a *AWS) Sign(request *http.Request, body []byte) error {
	found, err := a.credentials(request.Context())
	if err != nil {
		return err
	}
	hash := sha256.Sum256(body)
	return v4.NewSigner().SignHTTP(request.Context(), found, request, hex.EncodeToString(hash[:]),
		"bedrock", a.Region, time.Now())
}

// Advice implements Signer.
func (*AWS) Advice() string {
	return "log in to AWS on the host, as with `aws sso login`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK"
}
