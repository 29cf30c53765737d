package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/topohost/topohost/host/unstable/api"
)

// A figureRow is a component or one of its tasks.
type figureRow struct {
	api.Figures
	api.Readings
	name, runs, tasks string
	isSpout           bool
}

type figureColumn struct {
	title string
	cell  func(r figureRow) string
}

const noFigure = "-"

var (
	nameColumns = []figureColumn{
		{"component", func(r figureRow) string { return r.name }},
		{"runs", func(r figureRow) string { return r.runs }},
		{"tasks", func(r figureRow) string { return r.tasks }},
	}
	totalColumns = []figureColumn{
		{"in", ofBolt(func(r figureRow) string { return humanize.Comma(r.Executed) })},
		{"out", func(r figureRow) string { return humanize.Comma(r.Emitted) }},
	}
	rateColumns = []figureColumn{
		{"in/s", ofBolt(func(r figureRow) string { return amount(r.InRate) })},
		{"out/s", func(r figureRow) string { return amount(r.OutRate) }},
	}
	healthColumns = []figureColumn{
		{"failed", func(r figureRow) string { return humanize.Comma(r.Failed) }},
		{"busy", ofBolt(func(r figureRow) string { return percent(r.Capacity) })},
		{"queued", ofBolt(func(r figureRow) string { return humanize.Comma(r.Queued) })},
		{"p50 ms", ofLatency(func(l *api.Latency) float64 { return l.P50 })},
		{"p99 ms", ofLatency(func(l *api.Latency) float64 { return l.P99 })},
		{"cpu", ofChild(func(p *api.Process) string { return percent(p.CPU) })},
		{"memory", ofChild(func(p *api.Process) string { return humanize.Bytes(uint64(p.MemoryBytes)) })},
		{"restarts", func(r figureRow) string {
			if r.Restarts == 0 {
				return noFigure
			}
			return humanize.Comma(r.Restarts)
		}},
		{"lag", func(r figureRow) string {
			if r.WatermarkLagSeconds == nil {
				return noFigure
			}
			return span(seconds(*r.WatermarkLagSeconds))
		}},
	}
)

func ofBolt(cell func(figureRow) string) func(figureRow) string {
	return func(r figureRow) string {
		if r.isSpout {
			return noFigure
		}
		return cell(r)
	}
}

func ofLatency(choose func(*api.Latency) float64) func(figureRow) string {
	return func(r figureRow) string {
		if latency := cmp.Or(r.CompleteLatency, r.ProcessLatency); latency != nil {
			return amount(choose(latency))
		}
		return noFigure
	}
}

func ofChild(cell func(*api.Process) string) func(figureRow) string {
	return func(r figureRow) string {
		if r.Child == nil {
			return noFigure
		}
		return cell(r.Child)
	}
}

// table begins with an empty line, and leaves out the columns that no row has a figure for.
func (f *figureFlags) table(s api.Status, traffic []figureColumn) []string {
	if len(s.Components) == 0 {
		return nil
	}
	var rows []figureRow
	for _, c := range s.Components {
		isSpout := c.Role == "spout"
		rows = append(rows, figureRow{c.Figures, c.Readings, c.Name, c.Kind, strconv.Itoa(len(c.Tasks)), isSpout})
		for _, t := range c.Tasks {
			if f.tasks && len(c.Tasks) > 1 {
				rows = append(rows, figureRow{t.Figures, t.Readings, fmt.Sprintf("  [%d]", t.Index), "", "", isSpout})
			}
		}
	}
	cells := make([][]string, 1+len(rows))
	for _, column := range slices.Concat(nameColumns, traffic, healthColumns) {
		if slices.ContainsFunc(rows, func(r figureRow) bool { return column.cell(r) != noFigure }) {
			cells[0] = append(cells[0], column.title)
			for i, row := range rows {
				cells[1+i] = append(cells[1+i], column.cell(row))
			}
		}
	}
	return append([]string{""}, columns(cells)...)
}
