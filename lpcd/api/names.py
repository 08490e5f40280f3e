"""The table of method names, and the shared defaults. It imports nothing, so a command's help appears at once."""

# Paths and not classes, so that a method's libraries load only when it is used.
DETECTORS = {
    "joint": "lpcd.methods.joint:Joint",
    "lpgse": "lpcd.methods.lpgse:LPGSE",
    "cdlp": "lpcd.methods.cdlp:CDLP",
    "cn_rewiring": "lpcd.methods.cdlp:CNRewiring",
    "edgeboost": "lpcd.methods.edgeboost:EdgeBoost",
    "clmc": "lpcd.methods.clmc:CLMC",
    "fast_greedy": "lpcd.community.classic:FastGreedy",
    "louvain": "lpcd.community.classic:Louvain",
    "leiden": "lpcd.community.classic:Leiden",
    "infomap": "lpcd.community.classic:Infomap",
    "ecg": "lpcd.community.ecg:ECG",
    "spectral": "lpcd.community.spectral:Spectral",
    "regularized_spectral": "lpcd.community.spectral:RegularizedSpectral",
    "spectral_sklearn": "lpcd.community.spectral_sklearn:SklearnSpectral",
    "node2vec": "lpcd.community.node2vec:Node2Vec",
    "pic": "lpcd.community.pic:PIC",
}
SCORERS = {
    "stacked": "lpcd.links.stacked:Stacked",
    "wlnm": "lpcd.links.wlnm:WLNM",
    "common_neighbors": "lpcd.links.indices:CommonNeighbors",
    "jaccard": "lpcd.links.indices:Jaccard",
    "adamic_adar": "lpcd.links.indices:AdamicAdar",
    "resource_allocation": "lpcd.links.indices:ResourceAllocation",
}
DEFAULT_DETECTOR = "joint"
DEFAULT_SCORER = "stacked"
DEFAULT_SEED = 0
DEFAULT_DEVICE = "auto"
DEFAULT_TOP = 100
