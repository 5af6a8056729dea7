package project

import (
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
)

// AwaitedJobs returns the services that another waits for to finish.
func AwaitedJobs(project *types.Project) []string {
	var jobs []string
	for _, service := range project.Services {
		for name, dependency := range service.DependsOn {
			if dependency.Condition == types.ServiceConditionCompletedSuccessfully {
				jobs = append(jobs, name)
			}
		}
	}
	return jobs
}

// Jobs returns the services for which an exit with code 0 is no failure: the
// awaited ones, and those that show no sign of being servers.
func Jobs(project *types.Project) []string {
	awaited := AwaitedJobs(project)
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		service := project.Services[name]
		return !slices.Contains(awaited, name) && (len(service.Ports) > 0 || service.HealthCheck != nil)
	})
}

// Started returns the services that get a container: all but those with no replicas.
func Started(project *types.Project) []string {
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		service := project.Services[name]
		return service.GetScale() == 0
	})
}
