//! Calling kernels and cuBLAS on candle's tensors and stream.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Arc;

use candle_core::cuda::cudarc::cublas::{self, CudaBlas};
use candle_core::cuda::cudarc::driver::{
    self, CudaContext, CudaFunction, CudaStream, DevicePtr, PushKernelArg,
};
use candle_core::cuda::{CudaStorageSlice, WrapErr};
use candle_core::{CudaDevice, DType, Device, Result, Storage, Tensor, bail};

use crate::dropout::Rate;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// Opens a GPU for [`Encoder`](super::Encoder). An `index` past the last GPU starts again at the first.
pub fn open(index: usize) -> Result<Device> {
    let device = CudaDevice::new_with_stream(index % CudaContext::device_count().w()?.max(1) as usize)?;
    let stream = device.cuda_stream();
    if stream.context().compute_capability().w()?.0 < 8 {
        bail!("it has no bf16 arithmetic, which came with Ampere");
    }
    let mut keep_all = u64::MAX;
    // SAFETY: all work goes to the one stream, so no events are needed to order it; the attribute is a u64.
    unsafe {
        device.disable_event_tracking();
        // Otherwise the pool gives its memory back at each wait, and every step asks for it again.
        let pool = driver::result::device::get_mem_pool(stream.context().cu_device()).w()?;
        let threshold = driver::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        driver::sys::cuMemPoolSetAttribute(pool, threshold, (&raw mut keep_all).cast()).result().w()?;
    }
    Ok(Device::Cuda(device))
}

/// A kernel's parameter, in the low bytes of a word.
pub(super) trait Argument {
    fn word(&self) -> u64;
}

impl Argument for u64 {
    fn word(&self) -> u64 {
        *self
    }
}

impl Argument for usize {
    fn word(&self) -> u64 {
        *self as u64
    }
}

impl Argument for f32 {
    fn word(&self) -> u64 {
        self.to_bits().into()
    }
}

impl Argument for Rate {
    fn word(&self) -> u64 {
        u64::from(self.threshold) | self.scale.word() << 32
    }
}

/// The address of its first value.
impl Argument for Tensor {
    fn word(&self) -> u64 {
        let (storage, layout) = self.storage_and_layout();
        let Storage::Cuda(storage) = &*storage else { unreachable!("the tensor is on the GPU") };
        let start = match &storage.slice {
            CudaStorageSlice::F32(slice) => slice.device_ptr(slice.stream()).0,
            CudaStorageSlice::BF16(slice) => slice.device_ptr(slice.stream()).0,
            CudaStorageSlice::U32(slice) => slice.device_ptr(slice.stream()).0,
            _ => unreachable!("the kernels take no other type"),
        };
        start + (layout.start_offset() * self.dtype().size_in_bytes()) as u64
    }
}

/// `None` is a null pointer.
impl Argument for Option<Tensor> {
    fn word(&self) -> u64 {
        self.as_ref().map_or(0, Tensor::word)
    }
}

/// Blocks in two dimensions, and the threads of each.
pub(super) struct Grid([usize; 2], usize);

impl Grid {
    pub fn threads(count: usize) -> Self {
        Self([count.div_ceil(256), 1], 256)
    }

    /// A thread for each eight values.
    pub fn cells(values: usize) -> Self {
        Self::threads(values / 8)
    }

    pub fn warps(count: usize) -> Self {
        Self::warps_by_head(count, 1)
    }

    pub fn warps_by_head(count: usize, heads: usize) -> Self {
        Self([count.div_ceil(4), heads], 128)
    }

    /// For the kernels of `columns.cuh`.
    pub fn columns(rows: usize, width: usize) -> Self {
        Self([rows.div_ceil(64), width.div_ceil(128)], 256)
    }
}

pub(super) struct Gpu {
    pub device: Device,
    stream: Arc<CudaStream>,
    blas: Arc<CudaBlas>,
    kernels: HashMap<&'static str, CudaFunction>,
}

impl Gpu {
    pub fn new(device: &Device) -> Result<Self> {
        let cuda = device.as_cuda_device()?;
        let names = PTX.split(".entry ").skip(1).filter_map(|entry| entry.split('(').next());
        let load =
            |name| Ok((name, cuda.get_or_load_custom_func(name, "threatsift", PTX)?.into_cuda_function()));
        let kernels = names.map(load).collect::<Result<_>>()?;
        Ok(Self { device: device.clone(), stream: cuda.cuda_stream(), blas: cuda.cublas_handle(), kernels })
    }

    /// A caller's tensor, once it is known to be `count` f32 values in a row on this GPU.
    pub fn flat(&self, tensor: &Tensor, count: usize) -> Result<Tensor> {
        if tensor.dtype() != DType::F32 || !tensor.device().same_device(&self.device) {
            bail!("the kernels take f32 tensors on the encoder's own GPU");
        }
        tensor.detach().reshape(count)
    }

    /// Memory that a kernel or a product is about to fill.
    pub fn buffer(&self, dimensions: &[usize], kind: DType) -> Result<Tensor> {
        // SAFETY: any bits are a number, and the host never sees the values before they are written.
        unsafe { Tensor::empty(dimensions, kind, &self.device) }
    }

    /// # Safety
    /// `arguments` must be the kernel's parameters in order, and each tensor must lie on this GPU, with the type and at
    /// least the size that the kernel reads or writes for those parameters and this grid.
    pub unsafe fn launch(
        &self,
        kernel: &str,
        Grid([x, y], threads): Grid,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let words: Vec<u64> = arguments.iter().map(|argument| argument.word()).collect();
        let mut call = self.stream.launch_builder(&self.kernels[kernel]);
        for word in &words {
            call.arg(word);
        }
        let (grid_dim, block_dim) = ((x as u32, y as u32, 1), (threads as u32, 1, 1));
        // SAFETY: passed on from the caller. Memory is freed in the stream's order, so it outlives the kernel.
        unsafe { call.launch(driver::LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }
            .map(drop)
            .w()
    }

    /// Sets or `adds` to `output` the product of two bf16 matrices, either of which may be a transposed view.
    pub fn multiply(&self, left: &Tensor, right: &Tensor, output: &Tensor, adds: bool) -> Result<()> {
        use cublas::sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
        use cublas::sys::cudaDataType::{CUDA_R_16BF, CUDA_R_32F};

        let ((rows, depth), columns) = (left.dims2()?, right.dim(1)?);
        assert!(right.dim(0)? == depth && output.elem_count() == rows * columns);
        let operand = |matrix: &Tensor| match *matrix.stride() {
            [stride, 1] => (CUBLAS_OP_N, stride as i32, matrix.word() as *const c_void),
            _ => (CUBLAS_OP_T, matrix.stride()[1] as i32, matrix.word() as *const c_void),
        };
        // cuBLAS stores columns, not rows, so it is asked for the transposed product.
        let (first, second, factors) = (operand(right), operand(left), [1.0, f32::from(adds)]);
        self.stream.context().bind_to_thread().w()?;
        // SAFETY: the sizes and strides are the tensors' own, and agree.
        unsafe {
            cublas::result::gemm_ex(
                *self.blas.handle(),
                first.0,
                second.0,
                columns as i32,
                rows as i32,
                depth as i32,
                (&raw const factors[0]).cast(),
                first.2,
                CUDA_R_16BF,
                first.1,
                second.2,
                CUDA_R_16BF,
                second.1,
                (&raw const factors[1]).cast(),
                output.word() as *mut c_void,
                if output.dtype() == DType::F32 { CUDA_R_32F } else { CUDA_R_16BF },
                columns as i32,
                cublas::sys::cublasComputeType_t::CUBLAS_COMPUTE_32F,
                cublas::sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        }
        .w()
    }
}
