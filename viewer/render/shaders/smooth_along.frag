// Gives each voxel's membership of each channel, filtered with 1, 2, 1 from slice to slice.
uniform int slice, slices;
out vec4 membership;

vec3 member(int k) {
	return float(k >= 0 && k < slices) * channelsAt(ivec3(gl_FragCoord.xy, clamp(k, 0, slices - 1)));
}

void main() {
	membership = vec4((member(slice - 1) + 2.0 * member(slice) + member(slice + 1)) / 4.0, 0.0);
}
