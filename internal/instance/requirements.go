package instance

import (
	"context"
	"os/exec"
)

type missingCommand struct {
	Command string `json:"command"`
	Why     string `json:"why,omitempty"`
	Install string `json:"install,omitempty"`
}

type runtimePackage struct {
	Capability string `json:"capability"`
	Runtime    string `json:"runtime"`
	Package    string `json:"package"`
}

// checkRequirements warns of each host command that an active capability lacks.
func (p *spawning) checkRequirements(context.Context) error {
	for _, member := range p.members {
		for _, needed := range member.Requires {
			if _, err := exec.LookPath(needed.Command); needed.Command != "" && err != nil {
				member.missing = append(member.missing, missingCommand{needed.Command, needed.Why, needed.Docs})
				p.warned.add(member.ID + " needs the command " + needed.Command + ", which is not on the PATH; oas install offers to install it")
			}
		}
	}
	return nil
}
