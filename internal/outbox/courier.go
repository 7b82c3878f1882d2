package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"voxroom/config"
	"voxroom/internal/api"
)

const (
	lookEvery = time.Second
	// The pause after a failed attempt doubles from firstPause to longestPause.
	firstPause   = 2 * time.Second
	longestPause = 10 * time.Minute
	attemptTime  = 30 * time.Minute
	keepRecords  = 30 * 24 * time.Hour
)

// Deliver sends each parcel until it arrives, and returns when the context ends. It asks for the
// destination before each attempt, so that a mended one counts at once.
func (f Folder) Deliver(ctx context.Context, destination func() (config.PACS, error)) {
	due, swept, lastTrouble := map[string]time.Time{}, time.Time{}, ""
	for {
		waiting, err := f.Waiting()
		waiting = slices.DeleteFunc(waiting, func(p api.Parcel) bool { return p.Held })
		// First attempts go first, or they would wait behind every timeout of the others.
		slices.SortStableFunc(waiting, func(a, b api.Parcel) int { return due[a.ID].Compare(due[b.ID]) })
		if len(waiting) > 0 && time.Now().After(due[waiting[0].ID]) {
			p := waiting[0]
			err = errors.Join(err, f.attempt(ctx, p, destination))
			due[p.ID] = time.Now().Add(min(firstPause<<min(p.Attempts, 20), longestPause))
		} else if len(waiting) == 0 {
			clear(due)
		}
		if time.Since(swept) > time.Hour {
			err, swept = errors.Join(err, f.sweep()), time.Now()
		}
		if err != nil && err.Error() != lastTrouble {
			lastTrouble = err.Error()
			slog.Error("the outbox cannot be read or written", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
	}
}

// attempt tries to send a parcel, and records the outcome. Its error is the folder's.
func (f Folder) attempt(ctx context.Context, p api.Parcel, destination func() (config.PACS, error)) error {
	pacs, err := destination()
	if err == nil {
		err = store(ctx, pacs, f.path(p, segSuffix))
	}
	if err != nil && ctx.Err() != nil {
		return nil
	}
	if _, err := os.Stat(f.path(p, recordSuffix)); err != nil { // the patient was erased meanwhile
		return unlessMissing(err)
	}
	if p.Attempts++; err != nil {
		p.Error = err.Error()
		slog.Warn("a parcel was not sent", "parcel", p.ID, "series", p.Series, "attempts", p.Attempts, "error", err)
		return f.Record(p)
	}
	p.Sent, p.Error = time.Now().UTC(), ""
	slog.Info("sent", "parcel", p.ID, "series", p.Series, "to", pacs.Destination())
	if err := f.Record(p); err != nil {
		return err
	}
	return f.Withdraw(p)
}

// Of storescu's log, only these lines are kept. Others may dump what the PACS answered, and quote tags.
var (
	storeResponse = regexp.MustCompile(`(?m)^I: Received Store Response \((.*)\)$`)
	complaint     = regexp.MustCompile(`(?m)^[EF]: (.*)$`)
	errorNumber   = regexp.MustCompile(`[0-9a-f]{4}:[0-9a-f]{4} `)
)

// store sends a file by C-STORE. It counts as stored only if the PACS has said so.
func store(ctx context.Context, pacs config.PACS, file string) error {
	if pacs.Host == "" {
		return errors.New("the settings name no PACS")
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTime)
	defer cancel()
	// Without --required it proposes a fixed list of classes, in place of the file's own.
	output, err := exec.CommandContext(ctx, "storescu", "--verbose", "--required", "--aetitle", pacs.CallingAE, "--call", pacs.CalledAE,
		"--timeout", "20", "--acse-timeout", "30", "--dimse-timeout", "300", pacs.Host, strconv.Itoa(pacs.Port), file).CombinedOutput()
	if response := storeResponse.FindSubmatch(output); response != nil {
		if status := string(response[1]); status != "Success" && !strings.HasPrefix(status, "Warning") {
			return fmt.Errorf("the PACS answered: %s", status)
		}
		return nil
	}
	var reasons []string
	for _, line := range complaint.FindAllSubmatch(output, 3) {
		reasons = append(reasons, strings.TrimRight(errorNumber.ReplaceAllString(string(line[1]), ""), ": "))
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("storescu is missing: install the package dcmtk")
	case reasons == nil:
		return fmt.Errorf("storescu ended with no answer from the PACS: %w", errors.Join(err, ctx.Err()))
	}
	return errors.New(strings.Join(reasons, "; "))
}

// sweep removes old records, and what crashes have left: half-written files, and SEGs that were sent.
func (f Folder) sweep() error {
	parcels, err := f.read("", segSuffix)
	for _, p := range parcels {
		if !p.Waiting() {
			err = errors.Join(err, f.Withdraw(p))
		}
	}
	names, listErr := f.names()
	for _, name := range names {
		base, isRecord := strings.CutSuffix(name, recordSuffix)
		info, statErr := os.Stat(filepath.Join(string(f), name))
		if statErr == nil && (halfWritten.MatchString(name) && time.Since(info.ModTime()) > time.Hour ||
			isRecord && recordName.MatchString(base) && !slices.Contains(names, base+segSuffix) && time.Since(info.ModTime()) > keepRecords) {
			err = errors.Join(err, unlessMissing(os.Remove(filepath.Join(string(f), name))))
		}
	}
	return errors.Join(err, listErr)
}

var (
	recordName  = regexp.MustCompile(`^[0-9a-f]+-[0-9a-f]+$`)
	halfWritten = regexp.MustCompile(`^\.[0-9a-f]+-[0-9a-f]+\.(json|dcm)\d+$`)
)
