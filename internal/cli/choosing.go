package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"voxroom/classifier"
	"voxroom/config"
	"voxroom/ingest"
	"voxroom/internal/job/analyse"
	"voxroom/internal/job/choose"
	"voxroom/internal/job/read"
	"voxroom/internal/nn/onnx"
	"voxroom/internal/volume"
)

// choosing picks models for a command that reads scans itself, as the daemon would.
type choosing struct {
	dir, asked string // the flags
	chooser    choose.Chooser
	model      *config.Model // that was asked for, or nil
}

func (c *choosing) addFolderFlag(flags *pflag.FlagSet) {
	flags.StringVar(&c.dir, "models", "", "`folder` of model files, to use with the built-in ones")
}

func (c *choosing) addFlags(flags *pflag.FlagSet) {
	c.addFolderFlag(flags)
	flags.StringVar(&c.asked, "model", "", "a model's name, a model file or a bare .onnx file (default: the model of each volume's type)")
}

// start loads the models, so that a mistake shows before any scan is read.
func (c *choosing) start() error {
	models, err := config.LoadModels(c.dir)
	if err != nil {
		return err
	}
	c.chooser = choose.Chooser{Models: models, Classifier: classifier.BuiltIn(), TrustFolders: c.asked != ""}
	if c.asked == "" {
		return nil
	}
	if c.model, err = models.Find(c.asked); err == nil {
		_, err = onnx.Read(c.model.NetworkFiles())
	}
	return err
}

// chosen is a series that has been read, and how it is to be analysed.
type chosen struct {
	read.Series
	choose.Choice
	own       *choose.Series // its ID is the base of its volume's files
	examining time.Duration
	// sources holds the Source of each channel.
	sources []string
}

func (c *choosing) examine(s read.Series, base string) (*chosen, error) {
	start, first := time.Now(), s.Entries[0]
	profile, err := choose.Examine(base)
	own := &choose.Series{Profile: profile, ID: base, Study: first.Study, Identity: first.Identity, Model: c.model}
	if first.Format != ingest.DICOM {
		own.Folder = first.Folder()
	}
	return &chosen{Series: s, own: own, examining: time.Since(start)}, err
}

// alone chooses for a series without its study. Its volume lies at base.
func (c *choosing) alone(s read.Series, base string) (*chosen, error) {
	ch, err := c.examine(s, base)
	if err == nil {
		ch.Choice = c.chooser.Choose(ch.own, nil)
	}
	return ch, err
}

// walk shows visit each series under the paths. Those that may be channels of one model are kept
// until all have been read, and the first channel of each set comes before the rest.
func (c *choosing) walk(ctx context.Context, reader read.Reader, paths []string, visit func(*chosen) error) (problems []ingest.Problem, err error) {
	dir, err := os.MkdirTemp(reader.Scratch, ".voxroom-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	var kept []*chosen
	var study []*choose.Series
	sources := map[*choose.Series]string{}
	problems, err = reader.Walk(ctx, paths, func(s read.Series) error {
		ch, err := c.alone(s, s.Volumes[s.Representative].Base)
		if err != nil {
			return err
		}
		if s.Volumes[s.Representative].Header.Flat || !c.chooser.Sociable(ch.own) {
			return visit(ch)
		}
		kept, study, sources[ch.own] = append(kept, ch), append(study, ch.own), s.Source
		ch.own.ID = filepath.Join(dir, fmt.Sprint(len(kept)))
		return moveVolume(s.Volumes[s.Representative].Base, ch.own.ID)
	})
	if err != nil {
		return problems, err
	}
	for _, ch := range kept {
		ch.Choice = c.chooser.Choose(ch.own, study)
		for _, channel := range ch.Channels {
			ch.sources = append(ch.sources, sources[channel])
		}
	}
	slices.SortStableFunc(kept, func(a, b *chosen) int { return slices.Index(a.Channels, a.own) - slices.Index(b.Channels, b.own) })
	for _, ch := range kept {
		if err := visit(ch); err != nil {
			return problems, err
		}
	}
	return problems, nil
}

func moveVolume(from, to string) error {
	return errors.Join(os.Rename(from+volume.SamplesSuffix, to+volume.SamplesSuffix), os.Rename(from+volume.HeaderSuffix, to+volume.HeaderSuffix))
}

// request returns the job that carries out a choice.
func (c *choosing) request(ch *chosen, out string) analyse.Request {
	request := analyse.Request{Volume: ch.own.ID, Out: out, Model: ch.Model.Name, ModelsDir: c.dir}
	if ch.Model == c.model {
		request.Model = c.asked
	}
	for _, channel := range ch.Channels {
		request.Channels = append(request.Channels, channel.ID)
	}
	return request
}
