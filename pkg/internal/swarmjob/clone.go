package swarmjob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/installs"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// systemCertificates is the worker image's bundle.
const systemCertificates = "/etc/ssl/certs/ca-certificates.crt"

// cloneDir is named for the task, and so is every Compose project of the clone.
func cloneDir(taskID string) string {
	return filepath.Join("/work", "job-"+taskID[:min(len(taskID), 16)])
}

// projectPrefix begins the names of a task's projects.
func projectPrefix(taskID string) string { return names.Project(cloneDir(taskID), "") }

// setUpUser makes the job's home folder like the client's.
func (o Order) setUpUser(ctx context.Context) error {
	configFile, err := config.UserFile()
	if err != nil {
		return err
	}
	credential, err := o.Forge.StoredCredential()
	if err != nil {
		return err
	}
	dir := filepath.Dir(configFile)
	credentials, userConfig := filepath.Join(dir, "credentials"), append(o.UserConfig, "\nworktrees: /work/worktrees\n"...)
	files := map[string][]byte{credentials: []byte(credential)}
	settings := map[string]string{"credential.helper": "store --file=" + credentials, "user.name": o.AuthorName, "user.email": o.AuthorEmail}
	if o.Certificates != "" {
		system, _ := os.ReadFile(systemCertificates)
		bundle := filepath.Join(dir, "bundle.pem")
		files[filepath.Join(dir, "company.pem")], files[bundle] = []byte(o.Certificates), append(system, o.Certificates...)
		settings["http.sslCAInfo"], userConfig = bundle, append(userConfig, "\ncertificates: company.pem\n"...)
	}
	files[configFile] = userConfig
	for file, content := range files {
		err = errors.Join(err, store.WriteFile(file, content, 0o600))
	}
	settings[installs.RepositorySetting] = o.Forge.Address()
	for key, value := range settings {
		if value != "" {
			err = errors.Join(err, git.SetForUser(ctx, key, value))
		}
	}
	return errors.Join(err, o.setEnvironment())
}

// clone returns a repository that has the forge's base branch as its main checkout.
func (o Order) clone(ctx context.Context, dir string) (*git.Repo, error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Dir(dir), 0o700)); err != nil {
		return nil, err
	}
	repo, err := git.Clone(ctx, o.Forge.Address()+".git", o.Base, dir)
	if err != nil {
		return nil, fmt.Errorf("this node cannot clone %s; every node must reach the forge at that address: %w", o.Forge.Address(), err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for name, file := range o.Included {
		if _, err := root.Lstat(name); err == nil {
			continue // the base has it
		}
		// The client may ignore it by a file that is its own.
		err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, file.Content, file.Mode), repo.Exclude("/"+name))
		if err != nil {
			return nil, err
		}
	}
	return repo, nil
}
