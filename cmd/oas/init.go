package main

import "github.com/spf13/cobra"

func init() { register(groupConfigure, newInitCommand) }

func newInitCommand(a *app) *cobra.Command {
	var exampleDir string
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Start a scope",
		Example: "  oas init --example demo",
		Args:    operands(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.initExample(cmd.Context(), exampleDir) },
	}
	cmd.Flags().StringVar(&exampleDir, "example", "", "write a small working workspace into this new `directory`")
	a.addScopeFlags(cmd)
	return cmd
}
