"""Sound and video clips: which a study may play, and serving them without their tags."""

import io
from pathlib import Path

# For each suffix, the media type and the container that FFmpeg writes.
_CONTAINERS = {
    ".flac": ("audio/flac", "flac"),
    ".m4a": ("audio/mp4", "mp4"),
    ".mp3": ("audio/mpeg", "mp3"),
    ".mp4": ("video/mp4", "mp4"),
    ".ogg": ("audio/ogg", "ogg"),
    ".opus": ("audio/ogg", "ogg"),
    ".wav": ("audio/wav", "wav"),
    ".webm": ("video/webm", "webm"),
}
CLIP_TYPES = {suffix: media_type for suffix, (media_type, _) in _CONTAINERS.items()}
MAX_CLIP_BYTES = 50 << 20

_PLAYED_BY_BROWSERS = {
    *("aac", "flac", "mp3", "opus", "vorbis"),
    *("pcm_f32le", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_u8"),
    *("av1", "h264", "vp8", "vp9"),
}
# A playlist with a clip's suffix would otherwise make FFmpeg open whatever it lists.
_ONLY_CLIPS = {"format_whitelist": "flac,matroska,mov,mp3,ogg,wav"}


def why_unplayable(file: Path) -> str | None:
    """Why a browser could not play the file, as the end of a sentence that starts with its name."""
    import av

    suffix = file.suffix.lower()
    kinds = _kinds(suffix)
    try:
        with av.open(file, options=_ONLY_CLIPS) as source:
            streams = [stream for stream in source.streams if stream.type in kinds]
            if not streams or not any(packet.size for packet in source.demux(tuple(streams))):
                return "holds nothing to play. Save it again."
            codecs = {one.cctx.codec.canonical_name if one.cctx else "?" for one in streams}
            if unknown := codecs - _PLAYED_BY_BROWSERS:
                return (
                    f"is coded as {min(unknown)}, which not all browsers play. Save sound as MP3 "
                    "or WAV, and video as MP4 with H.264."
                )
            with av.open(io.BytesIO(), "w", _CONTAINERS[suffix][1]) as copy:
                for stream in streams:
                    copy.add_stream_from_template(stream, opaque=True)
                copy.start_encoding()
    except (av.FFmpegError, ValueError):
        return f"is damaged, or is not a {suffix} clip. Save it again."
    return None


def clip_without_tags(content: bytes, suffix: str) -> bytes:
    """The same sound and frames, with no title, author, cover or place of recording."""
    import av

    result = io.BytesIO()
    with (
        av.open(io.BytesIO(content), "r", options=_ONLY_CLIPS) as source,
        av.open(result, "w", _CONTAINERS[suffix][1], options={"fflags": "+bitexact"}) as copy,
    ):
        streams = [stream for stream in source.streams if stream.type in _kinds(suffix)]
        copies = {one.index: copy.add_stream_from_template(one, opaque=True) for one in streams}
        for packet in source.demux(tuple(streams)):
            if packet.size and packet.stream:  # an empty packet only marks the end
                packet.stream = copies[packet.stream.index]
                copy.mux(packet)
    return result.getvalue()


def _kinds(suffix: str) -> tuple[str, ...]:
    """The streams that are played. A sound file's only picture is its cover."""
    return ("audio", "video") if CLIP_TYPES[suffix].startswith("video") else ("audio",)
