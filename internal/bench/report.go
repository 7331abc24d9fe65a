package main

import (
	"fmt"
	"io"
	"time"
)

const memoryCap = 100 << 20

// comparison is a line beside its baseline.
type comparison struct {
	name, baseline string
	// limit is the highest ratio that meets the target.
	limit        float64
	ours, theirs sample
	ratio        float64
}

// growth is a line at a size, beside the same line at a smaller one.
type growth struct {
	name             string
	count, baseCount int
	ours, base       sample
	// capped says that the peak must stay under memoryCap.
	capped bool
}

// footprint is a line whose peak must stay under memoryCap.
type footprint struct {
	name string
	ours sample
}

type report struct {
	comparisons []comparison
	growths     []growth
	footprints  []footprint
}

func (r *report) print(w io.Writer) {
	printTable(w, "| Case | oas | CPU | Peak | Baseline | Its time | Ratio | Target | Met |\n|---|---|---|---|---|---|---|---|---|", r.comparisons)
	printTable(w, "| Case | Count | Time | CPU | Peak | Time each | Growth | Memory each | Growth | Met |\n|---|---|---|---|---|---|---|---|---|---|", r.growths)
	printTable(w, "| Case | Time | Peak | Met |\n|---|---|---|---|", r.footprints)
}

func printTable[Row fmt.Stringer](w io.Writer, header string, rows []Row) {
	if len(rows) > 0 {
		_, _ = fmt.Fprintf(w, "\n%s\n", header)
	}
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, row)
	}
}

func (c comparison) String() string {
	ratio, target := fmt.Sprintf("%.2f×", c.ratio), fmt.Sprintf("at most %g×", c.limit)
	if c.limit < 1 {
		ratio, target = fmt.Sprintf("%.1f× faster", 1/c.ratio), fmt.Sprintf("%g× faster", 1/c.limit)
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s | %s | %s | %s |",
		c.name, duration(c.ours.Wall), duration(c.ours.CPU), mebibytes(c.ours.Peak), c.baseline, duration(c.theirs.Wall), ratio, target, verdict(c.ratio <= c.limit))
}

func (g growth) String() string {
	scale := float64(g.count) / float64(g.baseCount)
	slower, larger := float64(g.ours.Wall)/float64(g.base.Wall)/scale, float64(g.ours.Peak)/float64(g.base.Peak)/scale
	return fmt.Sprintf("| %s | %d | %s | %s | %s | %s | %.2f× | %d KiB | %.2f× | %s |",
		g.name, g.count, duration(g.ours.Wall), duration(g.ours.CPU), mebibytes(g.ours.Peak),
		duration(g.ours.Wall/time.Duration(g.count)), slower, g.ours.Peak/int64(g.count)>>10, larger,
		verdict(slower <= 1 && larger <= 1 && (!g.capped || g.ours.Peak < memoryCap)))
}

func (f footprint) String() string {
	return fmt.Sprintf("| %s | %s | %s | %s |", f.name, duration(f.ours.Wall), mebibytes(f.ours.Peak), verdict(f.ours.Peak < memoryCap))
}

func verdict(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}

func duration(d time.Duration) string {
	if d.Round(time.Millisecond) >= time.Second {
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

func mebibytes(size int64) string { return fmt.Sprintf("%.0f MiB", float64(size)/(1<<20)) }
