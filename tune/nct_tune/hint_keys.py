"""Refuses a mistyped hint, which a campaign would measure as an option that changes nothing."""

import difflib
import re

# NCT's hints and the MPIs', as hints/table.c and hints/spelling.c have them.
KEYS = """
abort_on_rw_error access_style aggregator_placement_stride auto automatic cb_align cb_block_size
cb_buffer_size cb_config_list cb_nodes chunked chunked_item chunked_size collective_buffering
cray_cb_nodes_multiplier cray_cb_write_lock_mode direct_io direct_read direct_write
distribution_name file_perm filename ind_rd_buffer_size ind_wr_buffer_size io_node_list
mpi_assert_memory_alloc_kinds nb_proc nct_array_offset nct_bandwidth nct_block_size nct_buffer_size
nct_chunk_order nct_chunk_shape nct_chunk_size nct_chunk_steps nct_codec nct_codec_memory
nct_datafile_dirs nct_ds_method nct_hold_size nct_io_nodes nct_item_type nct_latency_fs
nct_latency_network nct_locking nct_max_hole nct_misalignment_penalty nct_node_bandwidth nct_profile nct_queue_depth
nct_ranks_per_node nct_stats nct_strip_size nct_strips num_io_nodes off off overstriping_factor
romio_aggregator_list romio_cb_alltoall romio_cb_ds_threshold romio_cb_fr_alignment
romio_cb_fr_type romio_cb_fr_types romio_cb_pfr romio_cb_read romio_cb_write romio_ds_read romio_ds_write
romio_filesystem_type romio_lustre_cb_lock_ahead_num_extents romio_lustre_cb_lock_ahead_read
romio_lustre_cb_lock_ahead_write romio_lustre_co_ratio romio_lustre_coll_threshold
romio_lustre_comp_layout romio_lustre_ds_in_coll romio_lustre_start_iodevice romio_min_fdomain_size
romio_no_indep_rw romio_synchronized_flush romio_visibility_immediate start_iodevice stripe_size
stripe_width striping_factor striping_unit
""".split()  # noqa: SIM905
ALIKE = 0.87


def check_key(typed: str) -> None:
    """A key that is like none of these may be another library's."""
    key = typed.lower()
    if key in KEYS:
        return
    spellings = {re.sub("^(nct|romio)_", "", name): name for name in KEYS}
    spellings |= {name: name for name in KEYS}
    word = re.sub("[-. ]", "_", key)
    cutoff = 0 if word.startswith("nct_") else ALIKE
    if nearest := difflib.get_close_matches(word, spellings, n=1, cutoff=cutoff):
        raise ValueError(f"{typed} is not a hint; did you mean {spellings[nearest[0]]}?")
