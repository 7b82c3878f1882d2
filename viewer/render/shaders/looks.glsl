// Structures come from codes and their table if CODES is defined, and from masks if MASKS is.
uniform usampler3D layers; // for each channel: 1 + the top mask, or 0
// For each code in row 0, and for 1 + each mask in row 1: the colour, then 2 × (1 + channel) + opacity, or zeros.
uniform sampler2D looks;

vec3 channelOf(vec4 entry) {
	return vec3(equal(vec3(floor(entry.a / 2.0)), vec3(1, 2, 3)));
}

// channelsAt is 1 in the channels that a voxel belongs to.
vec3 channelsAt(ivec3 voxel) {
	vec3 channels = vec3(0.0);
#ifdef CODES
	channels = channelOf(texelFetch(looks, ivec2(texelFetch(codes, voxel, 0).r, 0), 0));
#endif
#ifdef MASKS
	channels = max(channels, min(vec3(texelFetch(layers, voxel, 0).rgb), 1.0));
#endif
	return channels;
}

// lookAt returns the colour and opacity of a voxel in one channel, or zeros if it is not in it.
vec4 lookAt(ivec3 voxel, vec3 channel) {
	ivec2 place = ivec2(0, 1);
#ifdef CODES
	place = ivec2(texelFetch(codes, voxel, 0).r, 0);
#endif
#ifdef MASKS
	int layer = int(dot(vec3(texelFetch(layers, voxel, 0).rgb), channel));
	place = layer > 0 ? ivec2(layer, 1) : place;
#endif
	vec4 entry = texelFetch(looks, place, 0);
	return vec4(entry.rgb, mod(entry.a, 2.0)) * dot(channelOf(entry), channel);
}
