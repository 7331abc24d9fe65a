package main

import "github.com/oas/oas/trust"

// gate is the run's one view of what this machine has agreed to.
func (a *app) gate() *trust.Gate {
	a.gateOnce.Do(func() { a.trustGate = trust.NewGate() })
	return a.trustGate
}

// scopeAccepted reports whether this machine has accepted a scope.
func (a *app) scopeAccepted(scope string) bool { return a.gate().Accepted(scope) }
