uniform usampler3D codes;
