package main

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/oas/oas/internal/export"
	"github.com/oas/oas/internal/fault"
	"github.com/oas/oas/internal/places"
	"github.com/oas/oas/trust"
)

// watchExport goes on after an error, since a file in mid-edit is often broken.
// It reports a run only if that wrote something or has something new to say.
func (a *app) watchExport(ctx context.Context, dir string, options export.Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var said string
	var misuse error
	err := export.Watch(ctx, func() []string {
		a.gateOnce = sync.Once{}
		a.forgetScopes(ctx, dir)
		inputs := []string{filepath.Join(dir, places.ConfigFile), trust.ApprovalsFile()}
		plan, err := a.exportScope(ctx, dir, options, nil)
		if fault.Is(err, fault.Usage) && said == "" {
			misuse = err
			stop(err)
		}
		news := fmt.Sprint(err)
		if plan != nil {
			inputs = append(inputs, plan.Inputs...)
			news += fmt.Sprint(plan.LeftOut, plan.Warnings, len(plan.Changes)-len(exportWrites(plan)))
		}
		switch {
		case ctx.Err() != nil:
		case err == nil && (news != said || len(exportWrites(plan)) > 0):
			_ = a.printExport(plan, false) // The output's failure is reported at exit.
		case news != said:
			a.exitStatus(ctx, err)
		}
		if said == "" && ctx.Err() == nil {
			a.term.Status("Watching", "%s; stop with Ctrl-C", shortPath(dir))
		}
		said = news
		return inputs
	})
	if misuse != nil {
		return misuse
	}
	return err
}
