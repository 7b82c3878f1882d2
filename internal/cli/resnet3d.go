package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"voxroom/internal/nn/onnx"
	"voxroom/pipeline/resnet3d"
)

func newResnet3D() *cobra.Command {
	var out, weights string
	cmd := &cobra.Command{
		Use:   "resnet3d --out DIR",
		Short: "Build the model resnet3d from a ResNet-50",
		Long: "Inflates the first eight convolutions of a trained ResNet-50 to 3D, and writes resnet3d.onnx and, unless there is one,\n" +
			"resnet3d.toml. Without --weights it downloads 9 MB of " + resnet3d.Repository + " from huggingface.co, or from\n" +
			"the mirror in HF_ENDPOINT. No other command goes online.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			network, err := inflateResNet(cmd.Context(), weights)
			if err != nil {
				return err
			}
			if err := os.MkdirAll(out, 0o777); err != nil {
				return err
			}
			// The network comes first: a daemon that watches the folder loads the model file at once.
			if err := renameio.WriteFile(filepath.Join(out, "resnet3d.onnx"), network, 0o666, renameio.WithTempDir(out)); err != nil {
				return err
			}
			model := filepath.Join(out, "resnet3d.toml")
			if _, err = os.Lstat(model); errors.Is(err, fs.ErrNotExist) {
				err = renameio.WriteFile(model, resnet3d.ModelFile, 0o666, renameio.WithTempDir(out))
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), model)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "`folder` for the model, such as the daemon's models.d")
	cmd.Flags().StringVar(&weights, "weights", "", "a ResNet-50 of timm or torchvision in a safetensors `file`, instead of the download")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

// inflateResNet returns the ONNX file for the weights in a file, or without one for those published.
func inflateResNet(ctx context.Context, file string) (network []byte, err error) {
	var weights io.ReadCloser
	origin := filepath.Base(file)
	if file == "" {
		origin = resnet3d.Repository
		if weights, err = resnet3d.Download(ctx, cmp.Or(os.Getenv("HF_ENDPOINT"), resnet3d.Hub)); err != nil {
			return nil, fmt.Errorf("%w; fetch model.safetensors of %s elsewhere, and name it with --weights", err, origin)
		}
	} else if weights, err = os.Open(file); err != nil {
		return nil, err
	}
	defer weights.Close()
	net, err := resnet3d.Build(weights)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return onnx.Marshal(net, "The first eight convolutions of "+origin+", inflated to 3D")
}
