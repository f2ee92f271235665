"""The data sets that a config can name, with their files, checksums and credits."""

from dataclasses import dataclass

_UCI = "https://archive.ics.uci.edu/static/public/"
_GITHUB = "https://raw.githubusercontent.com/"
_CC_BY = "CC BY 4.0"


@dataclass(frozen=True)
class File:
    sha256: str
    # Tried in order: upstream, then a copy pinned to a commit. In a zip, the file is a member.
    urls: tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    title: str
    credit: str
    licence: str
    # Rows times encoded columns, roughly.
    cells: int
    # Empty for a data set that is embedded, and so needs no network.
    files: tuple[str, ...] = ()

    @property
    def checksums(self) -> dict[str, str]:
        return {name: FILES[name].sha256 for name in self.files}


FILES = {
    "heart.csv": File(
        "ddb2996b2f4db2e00aad13f4518200179ff69f79093838e3c21ffa672ebec0f1",
        (
            "https://www.kaggle.com/api/v1/datasets/download/johnsmith88/heart-disease-dataset",
            f"{_GITHUB}DeemAdel/ARTI308-Lab3/88fac39fb3d248a3e0572440774fb0f18fba396f/heart.csv",
        ),
    ),
    "Skin_NonSkin.txt": File(
        "e30c0a845385dcc95a45c45ed263465674a49638e98ef740afd520769c7714a4",
        (
            f"{_UCI}229/skin+segmentation.zip",
            f"{_GITHUB}victusfate/scatter3D/9d313c652b90166aa71e4e634ceb43d72fbf7333/"
            "Skin_NonSkin.txt",
        ),
    ),
    "HTRU_2.csv": File(
        "b13b4d8929e96ecd196e464c1c8a454c3ac2ffa631015f6388957531a9923f59",
        (
            f"{_UCI}372/htru2.zip",
            f"{_GITHUB}JosephDominicusLap/PHYS_206/5f584e5aea04e107e5be9ca876640924b66a66af/"
            "HTRU_2.csv",
        ),
    ),
    "winequality-red.csv": File(
        "4a402cf041b025d4566d954c3b9ba8635a3a8a01e039005d97d6a710278cf05e",
        (
            f"{_UCI}186/wine+quality.zip",
            f"{_GITHUB}zygmuntz/wine-quality/5896f43e4ef7f64ac83a8e85a93fcc03293c0347/"
            "winequality/winequality-red.csv",
        ),
    ),
    "pima-indians-diabetes.data.csv": File(
        "6bfe5d0f379d17a0e0819b996407e3c09bf80febd4287f2ed212190dfff154af",
        (
            f"{_GITHUB}jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/"
            "pima-indians-diabetes.data.csv",
        ),
    ),
    # Upstream has it only Unix-compressed, which Python cannot read.
    "waveform.data": File(
        "da332f3121943f586826f5d1b2cdd354548c59f71ddbf28c4d0c2eb623d7bfc3",
        (
            f"{_GITHUB}diegoscr/Desafio2id3450/52fb3b9663b16f16e16d760fe0685bbb75b19456/"
            "waveform.txt",
        ),
    ),
    "train-images-idx3-ubyte.gz": File(
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        (
            "https://ossci-datasets.s3.amazonaws.com/mnist/train-images-idx3-ubyte.gz",
            f"{_GITHUB}fgnt/mnist/ae608a02b796c9ee908c082585a5f006fe05258e/"
            "train-images-idx3-ubyte.gz",
        ),
    ),
    "train-labels-idx1-ubyte.gz": File(
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        (
            "https://ossci-datasets.s3.amazonaws.com/mnist/train-labels-idx1-ubyte.gz",
            f"{_GITHUB}fgnt/mnist/ae608a02b796c9ee908c082585a5f006fe05258e/"
            "train-labels-idx1-ubyte.gz",
        ),
    ),
    "t10k-images-idx3-ubyte.gz": File(
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        (
            "https://ossci-datasets.s3.amazonaws.com/mnist/t10k-images-idx3-ubyte.gz",
            f"{_GITHUB}fgnt/mnist/ae608a02b796c9ee908c082585a5f006fe05258e/"
            "t10k-images-idx3-ubyte.gz",
        ),
    ),
    "t10k-labels-idx1-ubyte.gz": File(
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        (
            "https://ossci-datasets.s3.amazonaws.com/mnist/t10k-labels-idx1-ubyte.gz",
            f"{_GITHUB}fgnt/mnist/ae608a02b796c9ee908c082585a5f006fe05258e/"
            "t10k-labels-idx1-ubyte.gz",
        ),
    ),
    "elecNormNew.arff": File(
        "2d86fbc74c69a5c04bcde0119bce280dd6d8efa0115987edc75b77ccf024d7f2",
        (
            "https://openml.org/data/v1/download/2419/electricity.arff",
            f"{_GITHUB}diegomarron/ElasticSwapRandomForest/8bd9d8e64544f8059329ae02ea12703f7fef229a/"
            "datasets/elecNormNew.arff",
        ),
    ),
    "splice.data": File(
        "ebbae10c85d3c285e2a2489a37e42bc2ee8d91d15005e391a9962fa3389a114f",
        (
            f"{_UCI}69/molecular+biology+splice+junction+gene+sequences.zip",
            f"{_GITHUB}nickoppen/nnP/0c5169bdca9431ac3de7d315680e099b228d014e/"
            "testData/splice/splice.data",
        ),
    ),
    # LIBSVM's `splice` and `splice.t` joined, so no upstream file has these bytes.
    "splice.libsvm.txt": File(
        "4ac8c916aa0feb37f1a904db9c32e82e42b7fc7821bf7f1281f2702c5f8653c1",
        (f"{_GITHUB}aquemy/HCBR/bc61cf0ca0629119c8d29b146890873f92a46835/data/splice.txt",),
    ),
    "CU.csv": File(
        "b4981c2d7413fba5e2d46231181e4c92af3ee4539b057727d1be2a94f70b4f26",
        (
            f"{_GITHUB}prnicolas/ScalaMl/cb06d36f90e525da904af2a5ad98cd4616284e64/"
            "resources/data/chap6/CU.csv",
        ),
    ),
}

_SPLICE_CREDIT = "Towell, Noordewier and Shavlik, from GenBank 64.1; doi:10.24432/C5M888"

CATALOGUE = {
    "heart": Entry(
        "Heart disease",
        "Janosi, Steinbrunn, Pfisterer and Detrano (1988), doi:10.24432/C52P4X; Kaggle's recoding",
        "CC BY 4.0 for the source; none stated for the recoded copy",
        1_025 * 13,
        ("heart.csv",),
    ),
    "skin": Entry(
        "Skin segmentation",
        "Rajen Bhatt and Abhinav Dhall",
        _CC_BY,
        245_057 * 3,
        ("Skin_NonSkin.txt",),
    ),
    "htru2": Entry(
        "HTRU2 pulsar candidates",
        "Lyon, Stappers, Cooper, Brooke and Knowles (2016); doi:10.24432/C5DK6R",
        _CC_BY,
        17_898 * 8,
        ("HTRU_2.csv",),
    ),
    "wine": Entry(
        "Red wine quality",
        "Cortez, Cerdeira, Almeida, Matos and Reis (2009); doi:10.24432/C56S3T",
        _CC_BY,
        1_599 * 11,
        ("winequality-red.csv",),
    ),
    "diabetes": Entry(
        "Pima Indians diabetes",
        "National Institute of Diabetes and Digestive and Kidney Diseases; Smith et al. (1988)",
        "CC0, as listed on Kaggle",
        768 * 8,
        ("pima-indians-diabetes.data.csv",),
    ),
    "waveform": Entry(
        "Waveform",
        "Breiman, Friedman, Olshen and Stone (1984); doi:10.24432/C5CS3C",
        _CC_BY,
        5_000 * 21,
        ("waveform.data",),
    ),
    "mnist": Entry(
        "MNIST digits 0 and 1",
        "LeCun, Cortes and Burges, from NIST data",
        "commonly redistributed under CC BY-SA 3.0",
        14_780 * 784,
        (
            "train-images-idx3-ubyte.gz",
            "train-labels-idx1-ubyte.gz",
            "t10k-images-idx3-ubyte.gz",
            "t10k-labels-idx1-ubyte.gz",
        ),
    ),
    "elec2": Entry(
        "ELEC2 electricity prices",
        "M. Harries (1999) and J. Gama; normalised by A. Bifet",
        "public, as listed on OpenML",
        45_312 * 6,
        ("elecNormNew.arff",),
    ),
    "splice": Entry(
        "Splice junctions, letters as numbers",
        f"{_SPLICE_CREDIT}; numbers from the LIBSVM collection (Chang and Lin)",
        "CC BY 4.0 for the source; none stated for the numbers",
        3_175 * 60,
        ("splice.libsvm.txt",),
    ),
    "splice_letters": Entry(
        "Splice junctions, one-hot letters", _SPLICE_CREDIT, _CC_BY, 3_190 * 290, ("splice.data",)
    ),
    "copper": Entry(
        "Copper ETF daily prices",
        "Patrick Nicolas, Scala for Machine Learning (Packt); Yahoo Finance quotes",
        "none stated for the prices",
        123 * 2,
        ("CU.csv",),
    ),
    "waveform_generated": Entry(
        "Waveform, generated",
        "The generator of Breiman, Friedman, Olshen and Stone (1984)",
        "MIT",
        5_000 * 21,
    ),
    "breast_cancer": Entry(
        "Wisconsin diagnostic breast cancer",
        "Wolberg, Street and Mangasarian; as shipped by scikit-learn",
        _CC_BY,
        569 * 30,
    ),
    "randhie": Entry(
        "RAND health insurance experiment",
        "RAND Corporation; Cameron and Trivedi (2005); as shipped by statsmodels",
        "public domain",
        20_190 * 9,
    ),
}
