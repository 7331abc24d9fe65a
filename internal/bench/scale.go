package main

import (
	"errors"
	"path/filepath"
)

const (
	teamRepositories = 300
	// sharedPackages are those of a team's own scope. Each repository adds one.
	sharedPackages = 3
	// cappedPackages is the size up to which the memory cap applies.
	cappedPackages = 300
)

type operation struct {
	name string
	line func(*scope) line
}

// operations are in an order in which each leaves what the next one needs.
func operations() []operation {
	return []operation{
		{"first `install`, no lock", (*scope).firstInstall}, {"restore, empty cache", (*scope).coldLine}, {"restore, warm cache", (*scope).warmLine},
		{"`install`, nothing to do", (*scope).noopLine}, {"`doctor --soul`", (*scope).doctorLine}, {"`verify --offline`", (*scope).verifyLine},
	}
}

// grow runs each operation in a large scope and a small one, in turn.
func (b *bench) grow(row growth, large, small *scope) error {
	for _, op := range operations() {
		samples, err := b.inTurn(b.scaleRuns, op.line(large), op.line(small))
		if err != nil {
			return err
		}
		measured := row
		measured.name, measured.ours, measured.base = row.name+": "+op.name, summarize(samples[0]), summarize(samples[1])
		b.report.growths = append(b.report.growths, measured)
	}
	return nil
}

func (b *bench) scale(count int) error {
	small, err := b.standardScope()
	if err != nil {
		return err
	}
	large, err := b.repositoryScope(b.unused(), packageNames(0, count))
	if err != nil {
		return err
	}
	return b.grow(growth{name: "Packages", count: count, baseCount: standardPackages, capped: count <= cappedPackages}, large, small)
}

func (b *bench) team() error {
	small, err := b.teamScope(teamRepositories / 10)
	if err != nil {
		return err
	}
	large, err := b.teamScope(teamRepositories)
	if err != nil {
		return err
	}
	return b.grow(growth{name: "Team", count: teamRepositories, baseCount: teamRepositories / 10, capped: true}, large, small)
}

func (b *bench) teamScope(repositories int) (*scope, error) {
	shared := packageNames(0, sharedPackages)
	team, err := b.newScope(b.unused(), "team: {name: bench}\n", shared)
	if err = errors.Join(err, b.packageRepositories(shared)); err != nil {
		return nil, err
	}
	for _, name := range packageNames(sharedPackages, repositories) {
		member, err := b.repositoryScope(filepath.Join(team.path, name), []string{name})
		if err != nil {
			return nil, err
		}
		team.members = append(team.members, member)
	}
	return team, nil
}

func (b *bench) largeFile() error {
	if err := b.repository("large", largeHistory, "pack.compression=0"); err != nil {
		return err
	}
	s, err := b.repositoryScope(b.unused(), []string{"large"})
	if err != nil {
		return err
	}
	for _, op := range operations() {
		samples, err := b.inTurn(b.scaleRuns, op.line(s))
		if err = errors.Join(err, holds(s.installed(), 1, largeSize)); err != nil {
			return err
		}
		b.report.footprints = append(b.report.footprints, footprint{"One 500 MB file: " + op.name, summarize(samples[0])})
	}
	return nil
}
